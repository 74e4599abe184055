import json
from functools import partial
from urllib.error import URLError

import numpy as np
import pytest
import torch
import toy
from skimage import metrics

import sketchsmith
from sketchsmith.errors import SketchsmithError
from sketchsmith.evaluation import pixels
from sketchsmith.evaluation.kid import kernel_distance
from sketchsmith.evaluation.lpips import ALEXNET_VARIABLE, Lpips
from sketchsmith.images import write_image


@pytest.fixture
def noisy(tmp_path):
    random, made = np.random.default_rng(0), []
    for seed in range(3):
        target = toy.pair(seed, 256, 256)[1]
        output = np.clip(target + random.normal(0, 10 + 30 * seed, target.shape), 0, 255).astype(np.uint8)
        write_image(tmp_path / "outputs" / f"{seed}.png", output)
        write_image(tmp_path / "targets" / f"{seed}.bmp", target)
        made.append((target, output))
    return tmp_path / "outputs", tmp_path / "targets", made


def test_pixel_metrics_agree_with_scikit_image(noisy):
    outputs, targets, made = noisy
    wang = {"channel_axis": 2, "gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
    expected = {
        "mse": np.mean([metrics.mean_squared_error(*pair) for pair in made]),
        "psnr": np.mean([metrics.peak_signal_noise_ratio(*pair) for pair in made]),
        "ssim": np.mean([metrics.structural_similarity(*pair, **wang) for pair in made]),
    }
    assert sketchsmith.evaluate(outputs, targets, metrics=list(expected)).means == pytest.approx(
        expected, abs=1e-4
    )


def test_ssim_equals_its_equation_on_stripes():
    stripes = np.tile([[100 / 255], [140 / 255]], (16, 32))[..., None].repeat(3, axis=2)
    # Their means are equal, and one has a variance of 400.
    assert pixels.ssim(stripes, np.full_like(stripes, 120 / 255)) == pytest.approx(
        7.65**2 / (400 + 7.65**2), rel=1e-3
    )
    assert pixels.ssim(stripes, 240 / 255 - stripes) == pytest.approx(
        (7.65**2 - 800) / (7.65**2 + 800), rel=1e-3
    )


def test_squared_errors_do_not_wrap_at_eight_bits(tmp_path):
    black, white = (write_image(tmp_path / f"{n}.png", np.full((9, 9, 3), n, np.uint8)) for n in (0, 255))
    assert sketchsmith.evaluate(black, white, metrics="mse,psnr").means == {"mse": 255**2, "psnr": 0}
    assert sketchsmith.evaluate(black, black, metrics="psnr,ssim").means == {"psnr": 100, "ssim": 1}


def test_kid_equals_its_equation():
    first, second = np.array([[1.0], [2.0]]), np.array([[0.0], [1.0]])
    assert kernel_distance(first, second) == pytest.approx(27 + 1 - 2 * (1 + 8 + 1 + 27) / 4)


@pytest.mark.parametrize("network", ["alex", "vgg"])
def test_lpips_agrees_with_torchmetrics_on_the_same_weights(network, tmp_path, monkeypatch):
    from torch import nn
    from torchmetrics.functional.image import lpips as reference

    def convolutions(*widths):
        pairs = zip(widths, widths[1:], strict=False)  # noqa: RUF007
        return [layer for a, b in pairs for layer in (nn.Conv2d(a, b, 3, padding=1), nn.ReLU())]

    torch.manual_seed(0)
    if network == "alex":
        layers = [
            nn.Conv2d(3, 64, 11, 4, 2),
            nn.ReLU(),
            nn.MaxPool2d(3, 2),
            nn.Conv2d(64, 192, 5, 1, 2),
            nn.ReLU(),
        ]
        layers += [nn.MaxPool2d(3, 2), *convolutions(192, 384, 256, 256)]
    else:
        stages = [(3, 64, 64), (64, 128, 128), (128, 256, 256, 256), (256, 512, 512, 512), (512,) * 4]
        layers = [layer for widths in stages for layer in (*convolutions(*widths), nn.MaxPool2d(2))]
    features = nn.Sequential(*layers)
    torch.save(features.state_dict(prefix="features."), tmp_path / "weights.pth")
    # torchmetrics ships its heads in a format that torch opens only on trust.
    monkeypatch.setattr(torch, "load", partial(torch.load, weights_only=False))
    monkeypatch.setattr(reference, "_get_tv_model_features", lambda *_, **__: features)

    pictures = toy.pair(0, 64, 64)
    planes = [torch.from_numpy(picture).permute(2, 0, 1)[None] / 127.5 - 1 for picture in pictures]
    expected = reference._NoTrainLpips(net=network)(*planes).item()
    assert Lpips(network, tmp_path / "weights.pth")(*pictures) == pytest.approx(expected, rel=1e-3)


def test_a_metric_without_weights_is_missing_and_the_others_print(command, noisy, monkeypatch):
    def offline(*_, **__):
        raise URLError("no network")

    monkeypatch.delenv(ALEXNET_VARIABLE, raising=False)
    monkeypatch.setattr(torch.hub, "download_url_to_file", offline)
    monkeypatch.setattr("sketchsmith.networks.pretrained.try_to_load_from_cache", lambda *_, **__: None)
    status, out, err = command("evaluate", *noisy[:2], "--json")
    scores = json.loads(out)
    assert (status, scores["lpips"], scores["kid"], scores["pairs"]) == (0, None, None, 3)
    assert 0 < scores["ssim"] < 1
    assert "--lpips-weights" in err and "--kid-weights" in scores["missing"]["kid"]
    assert f"{scores['ssim']:.4f} | missing |      missing |" in command("evaluate", *noisy[:2])[1]


def test_files_without_a_partner_are_named(command, noisy):
    outputs, targets, _ = noisy
    (outputs / "1.png").unlink()
    assert "1.bmp" in command("evaluate", outputs, targets, "--metrics", "mse")[2]
    with pytest.raises(SketchsmithError, match="has a partner"):
        sketchsmith.evaluate(write_image(outputs / "x.png", toy.pair(0)[0]), targets, metrics="mse")
    with pytest.raises(SketchsmithError, match="Did you mean 'ssim'"):
        sketchsmith.evaluate(outputs, targets, metrics="sim")


def test_side_by_side_targets_need_their_half_named(tmp_path):
    output = write_image(tmp_path / "output.png", toy.pair(0)[1])
    both = write_image(tmp_path / "both.png", np.hstack(toy.pair(0)))
    with pytest.raises(SketchsmithError, match="--half"):
        sketchsmith.evaluate(output, both, metrics="mse")
    assert sketchsmith.evaluate(output, both, metrics="mse", half="right")["mse"] == 0


@pytest.mark.parametrize(
    ("name", "train", "test", "half", "expected"),
    [
        ("cuhk", "trainB", "testB", None, {"ssim": 0.653, "psnr": 15.7, "lpips": 0.395}),
        ("facades", "train", "val", "left", {"ssim": 0.261, "psnr": 13.4, "lpips": 0.886}),
        ("facades", "train", "val", "left", {"kid": 274}),
    ],
)
def test_the_mean_photo_scores_as_an_independent_implementation_found(
    real_data, tmp_path, name, train, test, half, expected
):
    # KID takes every target, whether it has an output or not, and each output would cost a pass of DINOv2.
    for file in sorted((real_data / name / test).iterdir())[: 2 if "kid" in expected else None]:
        write_image(tmp_path / f"{file.stem}.png", toy.pair(0)[0])
    scores = sketchsmith.evaluate(
        tmp_path,
        real_data / name / test,
        metrics=list({"psnr": None} | expected),
        half=half,
        size=256,
        mean_photo=real_data / name / train,
        lpips_weights=real_data / "alexnet_features.safetensors",
    )
    assert set(scores.missing) <= {"kid"}  # DINOv2 is used only where it is cached.
    for metric in expected.keys() - scores.missing.keys():
        assert scores.mean_photo[metric] == pytest.approx(expected[metric], rel=0.005)
