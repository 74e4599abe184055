"""What `train` says and what it leaves in the run folder."""

import re

import numpy as np
import onnx
import pytest
import tomli_w
import torch
import toy
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.nn import functional

import sketchsmith
from sketchsmith.convert.onnx_export import describe_model, export
from sketchsmith.errors import SketchsmithError
from sketchsmith.inference import canvas
from sketchsmith.networks import build_generator
from sketchsmith.networks.generator import RGB, Generator
from sketchsmith.training import publishing
from sketchsmith.training.recipe import resolve
from sketchsmith.training.run import checkpoint
from sketchsmith.training.validator import Validator
from sketchsmith.utils.validation import read_toml


@pytest.fixture
def small_config(tmp_path):
    (tmp_path / "small.toml").write_text(tomli_w.dumps(toy.small()))
    return tmp_path / "small.toml"


def test_the_first_lines_say_which_method_and_why(command, pairs, small_config, tmp_path, no_export):
    options = ("--steps", 2, "--config", small_config)
    status, out, err = command("train", pairs, "--out", tmp_path / "a", *options)
    assert (status, out.strip()) == (0, str(tmp_path / "a" / "report.html"))
    assert err.splitlines()[0] == "Data: 24 pairs, paired by file name, and the pictures match."
    assert err.splitlines()[1].startswith("Method: restore, since the targets follow from their inputs")
    assert re.search(r"left  held out: SSIM 0\.\d+", err)
    err = command("train", toy.write_unpaired(tmp_path / "data"), "--out", tmp_path / "b", *options)[2]
    assert err.splitlines()[1] == "Method: cyclegan, the default with no pairs and no backbone."


def test_the_run_folder_holds_settings_logs_samples_report_and_models(run):
    state = checkpoint.read_state(run.folder / "checkpoint.safetensors")
    assert resolve(read_toml(run.folder / "settings.toml")) == state.recipe
    logged = EventAccumulator(str(run.folder / "logs")).Reload().Scalars("AtoB/ssim")
    assert [event.step for event in logged] == [result.step for result in state.history]
    assert logged[-1].value == pytest.approx(state.history[-1].scores["b"]["ssim"])
    # A slow machine writes one more, before the first validation.
    samples = {file.stem for file in run.folder.glob("samples/*.jpg")}
    early = {name for name in samples if name < f"AtoB-{state.history[0].step:07}"}
    assert len(early) <= 1
    assert samples - early == {f"{way}-{one.step:07}" for way in ("AtoB", "BtoA") for one in state.history}
    assert sorted(file.name for file in run.folder.glob("*.onnx")) == ["AtoB.onnx", "BtoA.onnx"]
    assert b"lean.py" not in run.models["AtoB"].read_bytes()

    page = run.report.read_text(encoding="utf-8")
    assert "<polyline" in page and "boxes &amp; &lt;b&gt;" in page
    assert {source[:15] for source in re.findall(r'(?:src|href)="(.*?)"', page)} == {"data:image/jpeg"}


def test_the_best_model_is_exported_and_not_the_last(pairs, tmp_path, monkeypatch):
    offsets, errors, exported, validate = [], iter([2.0, 1.0, 3.0, 0.0, 0.0]), [], Validator.validate

    def scripted(validator, side, generators, *others):
        validation = validate(validator, side, generators, *others)
        validation.scores["error"] = next(errors)
        offsets.append(generators[side].offset.clone())
        return validation

    monkeypatch.setattr(Validator, "validate", scripted)
    toy.replace_export(monkeypatch.setattr, lambda best, *_: exported.append(best))
    run = sketchsmith.train(pairs, tmp_path, steps=75, config=toy.small(method="pix2pix"), quiet=True)
    assert run.scores["error"] == 1
    assert [torch.equal(exported[0].offset, offset) for offset in offsets[:3]] == [False, True, False]


def test_the_reports_samples_are_those_of_the_best_validation(pairs, tmp_path, monkeypatch, no_export):
    validations, reports, validate = [], [], Validator.validate
    monkeypatch.setattr(
        Validator, "validate", lambda *given: validations.append(validate(*given)) or validations[-1]
    )
    monkeypatch.setattr(publishing, "write_report", lambda *given: reports.append(given))
    sketchsmith.train(pairs, tmp_path, steps=1, config=toy.small(method="pix2pix"), quiet=True)
    (validation,), ((_, _, (direction,), *_, advice),) = validations, reports
    assert np.array_equal([pictures for _, pictures in direction.samples], validation.samples)
    assert advice.endswith("the run ended within its first epoch.")


def test_the_other_direction_becomes_the_runs_default(pairs, tmp_path):
    settings = toy.small(method="pix2pix")
    run = sketchsmith.train(pairs, tmp_path, direction="BtoA", steps=150, config=settings, quiet=True)
    sketch, picture = toy.pair(99)
    assert list(run.models) == ["BtoA"]
    assert np.abs(sketchsmith.load(run)(picture).astype(int) - sketch).mean() < 15


def info_for(generator):
    networks = resolve({"preset": "paper"}).networks
    return describe_model(generator, networks, method="test", direction="AtoB", size=64, fit="square")


@pytest.mark.parametrize("method", ["csgan", "pix2pix", "dualgan"])
def test_the_paper_generators_export_for_any_size(tmp_path, method):
    generator = build_generator(resolve(toy.small("paper", method=method)).networks, 64, RGB).eval()
    export(generator, info_for(generator), toy.pair(0, 64, 64)[0], tmp_path / "model.onnx")
    model, picture = sketchsmith.load(tmp_path / "model.onnx"), toy.pair(1, 128, 192)[0]
    for given, native in ((picture, True), (picture[:64, :64], False)):
        expected = generator(torch.from_numpy(canvas.to_nchw(given[None]))).detach().numpy()
        assert np.abs(model(given, native=native).astype(int) - canvas.from_nchw(expected)[0]).max() <= 1
    assert model(picture[:1, :1], native=True).shape == (1, 1, 3)


def test_each_directions_file_holds_its_own_weights(run):
    sketch, photo = toy.pair(500)
    assert np.abs(sketchsmith.load(run)(sketch).astype(int) - photo).mean() < 20
    assert np.abs(sketchsmith.load(run, reverse=True)(photo).astype(int) - sketch).mean() < 20


def test_an_export_that_differs_from_torch_is_not_written(tmp_path):
    class Fickle(Generator):
        multiple, reach = 4, 0

        def forward(self, image):
            return -image if torch.onnx.is_in_onnx_export() else image * 1

    with pytest.raises(SketchsmithError, match="differs from torch"):
        export(Fickle(), info_for(Fickle()), toy.pair(0)[0], tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_an_export_that_fits_only_the_traced_size_is_not_written(tmp_path):
    class Rigid(Generator):
        multiple, reach = 4, 0

        def forward(self, image):
            return image * (16 / int(image.shape[2]))

    with pytest.raises(SketchsmithError, match="differs from torch"):
        export(Rigid(), info_for(Rigid()), toy.pair(0)[0], tmp_path / "model.onnx")


def test_equal_and_unused_weights_keep_their_own_names(tmp_path):
    class Twins(Generator):
        multiple, reach = 1, 0

        def __init__(self):
            super().__init__()
            self.gain, self.offset, self.unused = (torch.nn.Parameter(torch.ones(3, 1, 1)) for _ in range(3))

        def forward(self, image):
            return image * self.gain + self.offset.log()

    export(Twins(), info_for(Twins()), toy.pair(0)[0], tmp_path / "model.onnx")
    model = onnx.load(tmp_path / "model.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert {"gain", "offset", "unused"} <= {one.name for one in model.graph.initializer}
    assert [node.op_type for node in model.graph.node] == ["Mul", "Add"]


def test_a_generator_of_other_operations_exports_for_any_size(tmp_path):
    class Unusual(Generator):
        multiple, reach = 2, 0

        def __init__(self):
            super().__init__()
            self.norm, self.gate = torch.nn.GroupNorm(1, 3), torch.nn.Linear(3, 3)

        def forward(self, image):
            count, channels, height, width = image.shape
            cells = functional.gelu(self.norm(image)).reshape(count, channels, height * width)
            mixed = (cells @ cells.transpose(1, 2) / (height * width)).softmax(2) @ cells
            gate = self.gate(functional.adaptive_avg_pool2d(image, 1).squeeze(3).squeeze(2)).sigmoid()
            coarse = functional.interpolate(image[..., ::2, ::2], (height, width), mode="bilinear")
            return (mixed.view_as(image) * gate[..., None, None] + coarse).tanh()

    generator, picture = Unusual().requires_grad_(False), toy.pair(1, 18, 90)[1]
    export(generator, info_for(generator), toy.pair(0)[1], tmp_path / "model.onnx")
    expected = canvas.from_nchw(generator(torch.from_numpy(canvas.to_nchw(picture[None]))).numpy())[0]
    output = sketchsmith.load(tmp_path / "model.onnx")(picture, native=True)
    assert np.abs(output.astype(int) - expected).max() <= 1


def test_without_the_backbone_it_says_so_at_once_and_names_the_setting(command, pairs, tmp_path, monkeypatch):
    monkeypatch.setattr("sketchsmith.networks.pretrained.try_to_load_from_cache", lambda *_, **__: None)
    status, _, err = command(
        "train", pairs, "--out", tmp_path / "run", "--method", "csgan-plus", "--steps", 1
    )
    assert status == 1 and "--backbone none" in err
    assert not (tmp_path / "run").exists()


def test_a_users_own_mix_of_terms_is_trained(pairs, tmp_path, no_export):
    mix = toy.small(method="cyclegan", losses={"identity": 0, "adversarial": 0, "ssim": 3})
    (tmp_path / "mix.toml").write_text(tomli_w.dumps(mix).replace("\n", "\r\n"), encoding="utf-8-sig")
    run = sketchsmith.train(
        pairs, tmp_path / "run", config=tmp_path / "mix.toml", steps=8, batch_size=3, quiet=True
    )
    state = checkpoint.read_state(run.folder / "checkpoint.safetensors")
    assert set(state.history[0].losses) == {"cycle_a", "cycle_b", "ssim_a", "ssim_b"}
    assert (state.recipe.data.size, state.recipe.data.batch_size) == (32, 3)


@pytest.mark.parametrize(
    ("options", "config", "message"),
    [
        (["--method", "csgn"], "", "Did you mean 'csgan'"),
        (["--minutes", 1, "--steps", 5], "", "exactly one of"),
        (["--steps", 0], "", "budget.steps"),
        (["--device", "tpu"], "", "not available"),
        (["--preset", "paper", "--method", "pix2pix", "--size", 100], "", "multiple of 32"),
        ([], "[losses]\ncylce = 1", "Did you mean 'cycle'"),
        ([], "[losses]\ncycle = -1", "losses.cycle"),
        ([], "[losses\n", "not valid TOML"),
        ([], "losses = 3", "losses"),
        (["--steps", 3], "data = 3", "data"),
    ],
)
def test_bad_settings_get_a_plain_message(command, pairs, tmp_path, options, config, message):
    (tmp_path / "own.toml").write_text(config)
    status, _, err = command(
        "train", pairs, "--out", tmp_path / "run", "--config", tmp_path / "own.toml", *options
    )
    assert status == 1 and message in err


def test_the_paper_preset_is_the_published_recipe():
    csgan = resolve({"method": "csgan", "preset": "paper"})
    assert csgan.losses.weights == {"adversarial": 1, "cycle": 10, "cyclic_synthesized": 30}
    assert (csgan.budget.epochs, csgan.data.batch_size, csgan.data.enlarge, csgan.step.pool) == (
        200,
        2,
        1,
        50,
    )
    assert (csgan.optimizer.learning_rate, csgan.optimizer.betas) == (2e-4, (0.5, 0.999))
    cyclegan = resolve({"method": "cyclegan", "preset": "paper"})
    assert cyclegan.losses.weights == {"adversarial": 1, "cycle": 10, "identity": 5}
    assert (cyclegan.data.size * cyclegan.data.enlarge, cyclegan.data.batch_size) == (286, 1)


def test_the_report_holds_no_local_path_and_says_that_it_holds_pictures(
    run, pairs, backbone, tmp_path, no_export
):
    (tmp_path / "list.csv").write_text("a_file,b_file\n" + "".join(f"{n},{n}\n" for n in range(12)))
    options = {"init": run, "pairs": tmp_path / "list.csv", "backbone": backbone, "steps": 1, "quiet": True}
    page = sketchsmith.train(pairs, tmp_path / "run", **options).report.read_text(encoding="utf-8")
    assert tmp_path.parent.name not in page and "holds pictures from your data" in page
