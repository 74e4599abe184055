"""Files that a released version wrote. Every later version must open them, so they are never made again."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.torch import load_file

import sketchsmith
from sketchsmith.images import read_image
from sketchsmith.recipes.tables import merge
from sketchsmith.training.recipe import resolve
from sketchsmith.training.run.checkpoint import read_state
from sketchsmith.utils.validation import read_toml

STORED = Path(__file__).parent / "fixtures" / "run-v1"


def test_a_version_1_model_draws_what_it_drew():
    output = sketchsmith.load(STORED / "run")(STORED / "data" / "trainA" / "0.png", paint="blue")
    assert np.abs(output.astype(int) - read_image(STORED / "expected.png")).max() <= 1


def test_a_version_1_checkpoint_resumes_from_its_weights(tmp_path):
    folder = shutil.copytree(STORED / "run", tmp_path / "run")
    run = sketchsmith.train(STORED / "data", folder, steps=301, device="cpu", quiet=True)
    output = sketchsmith.load(run)(STORED / "data" / "trainA" / "0.png", paint="blue")
    assert run.steps == 301
    assert np.abs(output.astype(int) - read_image(STORED / "expected.png")).mean() < 1
    assert load_file(folder / "checkpoint.safetensors")["optimizers.generators.1.0.step"] == 301


def test_the_changelogs_step_repeats_an_earlier_runs_recipe():
    added = {"losses": {"texture": 0, "contrast": 0}, "data": {"warp": 0}}
    settings = merge(read_toml(STORED / "run" / "settings.toml"), added)
    assert resolve(settings, work=100) == read_state(STORED / "run" / "checkpoint.safetensors").recipe


def test_a_version_1_model_can_be_fine_tuned(tmp_path, no_export):
    start = {"init": STORED / "run" / "AtoB.onnx", "method": "pix2pix", "backbone": "none"}
    assert sketchsmith.train(STORED / "data", tmp_path, steps=1, quiet=True, **start).scores["psnr"] > 20


def test_a_version_1_checkpoint_is_not_resumed_with_its_categories_renamed(tmp_path):
    copy = shutil.copytree(STORED, tmp_path / "copy")
    metadata = copy / "data" / "trainB" / "metadata.jsonl"
    metadata.write_text(metadata.read_text().replace("blue", "sky"))
    with pytest.raises(sketchsmith.SketchsmithError, match="'sky' is not a known paint"):
        sketchsmith.train(copy / "data", copy / "run", steps=301, quiet=True)
