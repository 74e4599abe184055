"""A setting is obeyed or refused, never swapped."""

import inspect

import pytest
import toy

import sketchsmith
from sketchsmith.cli import app
from sketchsmith.data.layout import find_layout
from sketchsmith.errors import SketchsmithError
from sketchsmith.kernels import layers
from sketchsmith.training.plan import plan
from sketchsmith.training.recipe import lay_over, resolve
from sketchsmith.training.run.checkpoint import read_state


@pytest.mark.parametrize("option", [["--method", "pix2pix"], ["--preset", "paper"]])
def test_a_runs_settings_are_not_trained_under_another_name(command, run, pairs, tmp_path, option):
    config = run.folder / "settings.toml"
    status, _, err = command("train", pairs, "--out", tmp_path / "run", "--config", config, *option)
    assert status == 1 and f"would not be {option[1]}" in err and not (tmp_path / "run").exists()


def test_a_file_of_changes_still_takes_another_method():
    config = {"method": "cyclegan", "losses": {"adversarial": 7}}
    losses = resolve(lay_over(config, {"method": "pix2pix"}, "Settings")).losses
    assert losses.weights == {"adversarial": 7, "synthesized": 100}


@pytest.mark.parametrize("wanted", [{"losses": {"perceptual": 10}}, {"networks": {"discriminator": "both"}}])
def test_what_needs_the_backbone_gets_it_or_is_refused(wanted):
    recipe = resolve({"preset": "paper", "method": "pix2pix", **wanted})
    ((table, keys),) = wanted.items()
    assert keys.items() <= recipe.model_dump()[table].items()
    assert recipe.networks.backbone == "microsoft/resnet-18" and "colour" not in recipe.losses.weights
    with pytest.raises(SketchsmithError, match=f"backbone is none.*{next(iter(keys))}"):
        resolve(toy.small(**wanted))


def test_without_a_backbone_only_the_methods_own_weights_give_way():
    assert resolve(toy.small(method="csgan-plus")).losses.weights["colour"] == 150
    assert resolve(toy.small(method="csgan-plus", losses={"colour": 5})).losses.weights["colour"] == 5


def test_a_key_deleted_from_the_config_does_not_live_on_unseen(pairs, tmp_path, no_export):
    sketchsmith.train(pairs, tmp_path, steps=1, config=toy.small(losses={"ssim": 3}), quiet=True)
    with pytest.raises(SketchsmithError, match=r"began with losses\.ssim"):
        sketchsmith.train(pairs, tmp_path, steps=2, config=toy.small(), quiet=True)


@pytest.mark.parametrize("first", [False, True])
def test_a_run_keeps_its_choice_of_convolution(pairs, tmp_path, monkeypatch, no_export, first):
    config, used = toy.small("paper", method="cyclegan", networks={"width": 16}, data={"size": 64}), []
    convolve = layers.winograd.convolve
    monkeypatch.setattr(layers.winograd, "convolve", lambda *call: used.append(1) or convolve(*call))
    for steps, wins in ((1, first), (2, not first)):
        used.clear()
        monkeypatch.setattr(layers, "winograd_wins", lambda wins=wins: wins)
        sketchsmith.train(pairs, tmp_path, steps=steps, config=config, device="cpu", quiet=True)
        assert bool(used) == first
    assert read_state(tmp_path / "checkpoint.safetensors").recipe.optimizer.winograd == first


@pytest.mark.parametrize("name", ["train", "compare", "reproduce", "evaluate"])
def test_a_command_has_the_options_of_its_function(name):
    keywords = inspect.signature(getattr(sketchsmith, name)).parameters.values()
    options = {one.name for one in app[name].assemble_argument_collection()}
    names = {one.name for one in keywords if one.kind == one.KEYWORD_ONLY} - {"callback", "loss"}
    assert {f"--{name.replace('_', '-')}" for name in names} <= options


def test_an_unknown_keyword_is_refused(pairs, tmp_path):
    with pytest.raises(TypeError, match="minuets"):
        sketchsmith.train(pairs, tmp_path, minuets=1)


@pytest.mark.parametrize(
    ("config", "method"),
    [({}, "restore"), ({"losses": {"perceptual": 50}}, "csgan-plus"), ({"preset": "paper"}, "csgan-plus")],
)
def test_settings_that_are_about_csgan_plus_keep_that_method(pairs, config, method):
    assert plan(find_layout(pairs), config, "Settings").recipe.method == method
