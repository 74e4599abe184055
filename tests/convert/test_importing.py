"""Bringing old weights along, and fine-tuning."""

from pathlib import Path

import incumbent
import numpy as np
import pytest
import torch
import toy
from deploy.runtimes import assert_exports_alike
from safetensors.torch import load_file

import sketchsmith
from sketchsmith.errors import SketchsmithError
from sketchsmith.inference import canvas
from sketchsmith.inference.rewrites.resnet import accelerate
from sketchsmith.training.run import checkpoint


def generated_by(network, picture, channels=3):
    planes = torch.from_numpy(canvas.to_nchw(picture[None]))[:, :channels]
    return canvas.from_nchw(network(planes).expand(-1, 3, -1, -1).numpy())[0]


def imported(network, folder, prefix="", name="latest_net_G_A.pth"):
    network = incumbent.as_tested(network)
    torch.save(network.state_dict(prefix=prefix), folder / name, _use_new_zipfile_serialization=bool(prefix))
    return sketchsmith.import_model(folder / name, folder / f"{name}.onnx")


@pytest.fixture(scope="module")
def resnet(tmp_path_factory):
    torch.manual_seed(0)
    network = incumbent.resnet("old-instance")
    return network, imported(network, tmp_path_factory.mktemp("imported"))


def test_an_old_resnet_with_running_statistics_matches_its_source(resnet):
    network, file = resnet
    model, picture = sketchsmith.load(file), toy.pair(0, 256, 256)[1]
    assert np.abs(model(picture).astype(int) - generated_by(network, picture)).max() <= 1
    wide = picture[:100]
    assert np.abs(model(wide, native=True).astype(int) - generated_by(network, wide)).max() <= 1


@pytest.mark.parametrize(
    ("build", "options", "prefix", "size"),
    [
        (incumbent.resnet, {"norm": "batch", "dropout": True}, "module.", 256),
        (incumbent.resnet, {"norm": "none", "channels": (1, 1), "blocks": 1}, "", 256),
        (incumbent.unet, {"norm": "batch", "depth": 8}, "module._orig_mod.", 256),
        (incumbent.unet, {"norm": "old-instance", "channels": (3, 1)}, "", 128),
    ],
)
def test_each_form_of_generator_matches_its_source(tmp_path, build, options, prefix, size):
    torch.manual_seed(0)
    network = build(**options)
    inputs, outputs = options.get("channels", (3, 3))
    picture = np.random.default_rng(0).integers(0, 256, (size, size, inputs), np.uint8)
    file = imported(network, tmp_path, prefix)
    output = np.atleast_3d(sketchsmith.load(file)(picture))
    assert output.shape == (size, size, outputs)
    assert np.abs(output.astype(int) - generated_by(network, picture, inputs)).max() <= 1
    assert_exports_alike(file, [toy.pair(0, 150, 333)[1]], tmp_path)


def test_tiles_of_a_model_with_instance_norm_share_their_statistics(resnet, monkeypatch):
    model = sketchsmith.load(resnet[1])
    # Its left is dark and its right light, so tiles with statistics of their own would differ plainly.
    picture = toy.pair(0, 600, 2000)[1] // np.linspace(4, 1, 2000)[:, None].astype(np.uint8)
    tiled = model(picture, native=True).astype(int)
    steady = model.steadied([picture], {}, scale=1)
    model.info = steady.info = model.info.model_copy(update={"tile": 4096})
    assert np.abs(tiled - steady(picture, native=True)).max() <= 1
    assert np.abs(tiled - model(picture, native=True)).mean() < 8


def test_frozen_statistics_are_exact_for_the_picture_they_came_from(resnet):
    model, picture = sketchsmith.load(resnet[1]), toy.pair(0, 256, 256)[1]
    assert np.abs(model.steadied([picture], {})(picture).astype(int) - model(picture)).max() <= 1


class Trap:
    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return Path.touch, (self.marker,)


def test_other_files_are_refused_and_none_of_their_code_runs(command, tmp_path):
    files = {
        "trap.pth": ({"model.1.weight": Trap(tmp_path / "ran")}, "not a file of weights"),
        "latest_net_D.pth": ({"model.0.weight": torch.zeros(64, 3, 4, 4)}, "not a ResNet or U-Net"),
        "colourise.pth": (incumbent.unet(channels=(1, 2)).state_dict(), "1 or 3 channels"),
    }
    for name, (content, message) in files.items():
        torch.save(content, tmp_path / name)
        status, _, err = command("import", tmp_path / name, "--out", tmp_path / "model.onnx")
        assert status == 1 and message in err
    assert sorted(file.name for file in tmp_path.iterdir()) == sorted(files)


def start_of(pairs, out, **options):
    """The checkpoint after one step so small that it changes nothing."""
    settings = {"optimizer": {"learning_rate": 1e-12, "discriminator_learning_rate": 1e-12}}
    sketchsmith.train(pairs, out, steps=1, config=settings, backbone="none", quiet=True, **options)
    return load_file(out / "checkpoint.safetensors")


def test_fine_tuning_starts_from_an_imported_model(resnet, pairs, tmp_path, no_export):
    network, file = resnet
    tensors = start_of(pairs, tmp_path, init=[file, file], method="cyclegan", size=32)
    for generator in ("g_ab", "g_ba"):
        torch.testing.assert_close(tensors[f"networks.{generator}.layers.0.weight"], network.model[1].weight)
    assert checkpoint.read_state(tmp_path / "checkpoint.safetensors").recipe.preset == "paper"


def test_fine_tuning_starts_from_an_earlier_run(run, pairs, tmp_path, no_export):
    before, after = (
        load_file(run.folder / "checkpoint.safetensors"),
        start_of(pairs, tmp_path / "a", init=run),
    )
    kept = [name for name in before if name.startswith(("best.", "networks.d_"))]
    torch.testing.assert_close({name: after[name] for name in kept}, {name: before[name] for name in kept})
    with pytest.raises(SketchsmithError, match="does not fit"):
        sketchsmith.train(
            pairs, tmp_path / "b", init=run, config=toy.small(networks={"blocks": 2}), quiet=True
        )


@pytest.mark.parametrize("norm", ["old-instance", "batch", "none"])
def test_a_resnet_wide_enough_for_winograd_matches_its_source_at_any_size(tmp_path, norm):
    torch.manual_seed(0)
    network = incumbent.resnet(norm, blocks=2, width=16)
    file = imported(network, tmp_path)
    model = sketchsmith.load(file)
    assert len(accelerate(file.read_bytes())[1]) == 4
    for height, width in ((64, 64), (8, 12), (68, 92), (40, 132)):
        picture = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
        expected = generated_by(network, picture)
        for translating in (model, model.steadied([picture], {}, scale=1)):
            assert np.abs(translating(picture, native=True).astype(int) - expected).max() <= 1
