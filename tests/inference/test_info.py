"""`info`, and how results show themselves in a notebook."""

import json
import shutil
from pathlib import Path

import pytest
from lxml import html
from server.serving import MARKUP, client_of
from server.tiny_models import write_model

import sketchsmith
from sketchsmith.comparison.table import Comparison, Result
from sketchsmith.data.layout import Layout
from sketchsmith.evaluation.scores import Scores
from sketchsmith.inference.conditions import Condition
from sketchsmith.server.model_app import model_app


def test_it_says_what_the_run_did_and_holds_no_path(run, pairs, command):
    status, out, _ = command("info", run.folder, "--json")
    card, text = json.loads(out), command("info", run.models["AtoB"])[1]
    assert status == 0 and card["scores"] == {name: run.scores[name] for name in ("psnr", "ssim")}
    assert (card["method"], card["input"]["dtype"], card["output"]["channels"]) == ("csgan-plus", "uint8", 3)
    assert card["training"].items() >= {"steps": 150, "examples": 24, "held_out": True}.items()
    assert f"PSNR {run.scores['psnr']:.4g}" in text and "24 pairs for 150 steps" in text
    assert sketchsmith.info(run, reverse=True).model.direction == "BtoA"
    for private in (pairs.name, run.folder.parent.name):
        assert private not in out + text and private.encode() not in run.models["AtoB"].read_bytes()


def test_a_version_1_model_has_no_record():
    card = sketchsmith.info(Path(__file__).parents[1] / "fixtures" / "run-v1" / "run")
    assert card.as_json()["training"] is None and "paint (blue, red)" in card.as_text()


@pytest.mark.parametrize("content", [b"", b"not a model"])
def test_another_file_is_refused(tmp_path, command, content):
    (tmp_path / "a.onnx").write_bytes(content)
    status, _, err = command("info", tmp_path / "a.onnx")
    assert status == 1 and " not a" in err


@pytest.mark.parametrize(
    ("a", "b", "names"),
    [
        ("data/sketches", "data/photos", {"a": "sketches", "b": "photos"}),
        ("noisy/train", "clean/train", {"a": "noisy", "b": "clean"}),
        ("data/trainA", "data/trainB", None),
        ("data/A/train", "data/B/train", None),
        ("data/train", "data/train", None),
    ],
)
def test_the_sides_are_named_after_their_folders(a, b, names):
    assert Layout(Path(a), Path(b)).names == names


def test_the_names_reach_the_model_and_the_server(run, pairs, tmp_path):
    folders = [
        shutil.copytree(pairs / f"train{side}", tmp_path / name)
        for side, name in zip("AB", ("ink", "paint"), strict=True)
    ]
    named = sketchsmith.train(folders, shutil.copytree(run.folder, tmp_path / "run"), quiet=True)
    assert "Takes:      paint: 8-bit colour" in sketchsmith.info(named, reverse=True).as_text()
    with client_of(model_app(named)) as client:
        directions = client.get("api/model").json()["directions"]
    assert [one["name"] for one in directions] == ["ink to paint", "paint to ink"]


def test_results_show_themselves_and_text_stays_text(run, tmp_path):
    conditions = (Condition(name=MARKUP, default="\x1b[2J", choices=("\x1b[2J",)),)
    card = sketchsmith.info(write_model(tmp_path / "a.onnx", 1, conditions=conditions, tints=[(0, 0, 0)]))
    results = {
        "boxes & <b>": run,
        "0.5000": Scores({"ssim": 0.5, "kid": None}, {"kid": MARKUP}, 1),
        "0.2500": Comparison(
            tmp_path, "Caption", {MARKUP: [Result(0, 1, 1, {"ssim": 0.25})]}, {"ssim": 0.1}, {}
        ),
        MARKUP: card,
    }.items()
    for words, result in results:
        page = html.fromstring(result._repr_html_().replace("\x1b", ""))
        assert words in next(page.iter("table")).text_content()
        assert [image.get("src")[:15] for image in page.iter("img")] == ["data:image/jpeg"] * (result is run)
    assert "\x1b" not in card.as_text()


def test_dir_lists_the_functions():
    assert {"train", "load", "info", "rings"} <= set(dir(sketchsmith))
    assert all(getattr(sketchsmith, name) for name in dir(sketchsmith))
