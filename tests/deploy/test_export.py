"""`export --out`: one file that gives what `translate` gives."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import toy
from deploy.models import picture_of, write_sharp_model
from deploy.runtimes import OPENCV_4, assert_exports_alike, in_onnx_runtime, in_opencv_4
from server.tiny_models import write_model

import sketchsmith
from sketchsmith.cli import main
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import resize
from sketchsmith.inference.encoding import Encoding

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "run-v1" / "run"
RGB, GREY = Encoding(), Encoding(channels=1, grey_as_rgb=False)
DEEP = Encoding(channels=1, dtype="uint16")
ALPHA = Encoding(channels=4, layout="alpha")
BANDS = Encoding(channels=5, dtype="float32", layout="bands", low=(-3, 0, 1, 2, 3), high=(4, 9, 2, 80, 500))
SIGNED = Encoding(channels=1, dtype="int16", low=(-1000,), high=(3000,), grey_as_rgb=False)
PRECISE = Encoding(channels=1, dtype="float64", low=(1000,), high=(1002,))
DARK = Encoding(low=(0, 0, 0), high=(50, 50, 50))
NUMBERS = Encoding(channels=1, dtype="uint16", classes=((0,), (3,), (40000,), (40001,)), one_hot=True)
MASK = Encoding(channels=1, classes=((0,), (255,)))
LABELS = Encoding(classes=((0, 0, 0), (200, 30, 30), (30, 30, 200)))

CASES = {
    "scaled": {},
    "stretched, with detail": {"fit": "square", "detail_gain": 0.8, "input": GREY},
    "enlarged, with detail": {"magnification": 2.5, "detail_gain": -1, "input": DEEP, "output": DEEP},
    "reduced": {"fit": "none", "magnification": 0.5, "input": DARK, "output": ALPHA},
    "bands": {"input": BANDS, "output": SIGNED},
    "measurements": {"fit": "none", "input": PRECISE, "output": BANDS},
    "from class numbers": {"fit": "none", "input": NUMBERS, "output": LABELS},
    "to class numbers": {"input": LABELS, "output": NUMBERS},
    "masks": {"input": MASK, "output": MASK},
}
SIZES = [(53, 41), (32, 32), (9, 150), (20, 11), (1, 1), (3, 2), (150, 130)]


@pytest.mark.parametrize("details", CASES.values(), ids=list(CASES))
def test_every_kind_of_model_gives_what_translate_gives(tmp_path, details):
    model = write_sharp_model(tmp_path / "model.onnx", **details)
    assert_exports_alike(model, [picture_of(details.get("input", RGB), *size) for size in SIZES], tmp_path)


def test_scaling_is_pillows_to_the_last_level(tmp_path):
    run = in_onnx_runtime(
        sketchsmith.export(write_model(tmp_path / "a.onnx", 1), tmp_path / "b.onnx", scale=0.37)
    )
    random = np.random.default_rng(0)
    for width, height in random.integers(1, 120, (30, 2)).tolist():
        picture = random.choice(np.uint8([0, 1, 128, 255]), (height, width, 3))
        small = resize(picture, *(max(1, round(side * 0.37)) for side in (width, height)))
        assert np.array_equal(run(picture), resize(small, width, height))


def test_a_large_pictures_statistics_come_from_the_same_sample(tmp_path):
    model, picture = (
        write_sharp_model(tmp_path / "a.onnx", fit="none", input=GREY),
        picture_of(GREY, 811, 790),
    )
    output = in_onnx_runtime(sketchsmith.export(model, tmp_path / "b.onnx"))(picture)
    assert (output != sketchsmith.load(model)(picture)).mean() < 0.001


def test_a_trained_model_holds_its_seed_and_its_reference(run, tmp_path):
    assert sketchsmith.load(run).info.varies
    pictures = [toy.pair(0, 45, 70)[0], toy.pair(1, 150, 90)[0]]
    assert_exports_alike(run, pictures, tmp_path, seed=7)
    assert_exports_alike(
        run, [toy.pair(2, 40, 600)[0]], tmp_path, like=toy.pair(3, colour=toy.BLUE)[1], native=True
    )


def test_a_version_1_model_holds_its_conditions(tmp_path):
    assert_exports_alike(VERSION_1, [toy.pair(0, 45, 70)[0]], tmp_path, settings={"paint": "Blue"})


def test_the_file_is_valid_opens_in_silence_and_describes_itself(run, tmp_path, capfd):
    file = tmp_path / "new" / "model.onnx"
    assert main(["export", str(run.folder), "--out", str(file), "--reverse", "--seed", "3"]) == 0
    onnx.checker.check_model(file, full_check=True)
    session = onnxruntime.InferenceSession(file)
    (image,) = session.get_inputs()
    session.run(None, {"image": toy.pair(0, 50, 70)[1]})
    assert capfd.readouterr() == (f"{file}\n", "")
    assert (image.type, image.shape) == ("tensor(uint8)", ["height", "width", 3])

    card, original = sketchsmith.info(file).as_json(), sketchsmith.info(run, reverse=True)
    assert "uint8 (height, width, 3), in RGB" in card["exported"]
    assert (card["scores"], card["parameters"]) == (original.training.scores, original.parameters)
    with pytest.raises(SketchsmithError, match="was exported for other programs"):
        sketchsmith.load(file)


def test_what_one_pass_cannot_match_fails_and_says_why(tmp_path):
    model = write_sharp_model(tmp_path / "a.onnx", fit="none", normalises=True, tile=576, input=NUMBERS)
    run = in_onnx_runtime(sketchsmith.export(model, tmp_path / "b.onnx"))
    with pytest.raises(Exception, match="a class that the model does not know"):
        run(np.full((9, 9, 1), 2, np.uint16))
    with pytest.raises(Exception, match="cannot work on over 1,048,576 pixels"):
        run(np.zeros((1030, 1030, 1), np.uint16))
    with pytest.raises(SketchsmithError, match="cannot work on over"):
        sketchsmith.export(model, tmp_path / "c.onnx", shape="1030x1030")


def test_a_file_that_differs_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr("sketchsmith.deploy.graph.canvas._margin", lambda inner, outer: inner * 0)
    with pytest.raises(SketchsmithError, match="differs from translate"):
        sketchsmith.export(write_sharp_model(tmp_path / "a.onnx"), tmp_path / "b.onnx")
    assert not (tmp_path / "b.onnx").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "either --out"),
        ("--out a.onnx --web site", "either --out"),
        ("--out a.png", "ends in .onnx"),
        ("--out a.onnx --shape 256", "WIDTHxHEIGHT"),
        ("--out a.onnx --shape 0x9", "WIDTHxHEIGHT"),
        ("--out a.onnx --shape 9000x9000", "limited to"),
        ("--out a.onnx --set paint=green", "not a known paint"),
        ("--out a.onnx --seed -1", "seed must be"),
        ("--out a.onnx --like mine.onnx", "no style code"),
        ("--out mine.onnx", "no record of writing it"),
        ("--out run/AtoB.onnx --force", "would replace a trained model"),
        ("--out run/BtoA.onnx", "would replace a trained model"),
        ("--web mine.onnx", "takes a folder"),
        ("--web site --shape 64x64", "--shape is for --out"),
    ],
)
def test_a_bad_request_is_explained_and_changes_nothing(tmp_path, monkeypatch, command, arguments, words):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(VERSION_1, "run")
    Path("mine.onnx").write_text("my own")
    before = {file: file.stat().st_mtime_ns for file in Path().rglob("*")}
    status, _, err = command("export", "run", *arguments.split())
    assert status == 1 and words in err
    assert {file: file.stat().st_mtime_ns for file in Path().rglob("*")} == before


@pytest.mark.skipif(not OPENCV_4.is_dir(), reason="OpenCV 4 is not installed: run make setup")
def test_opencv_4_refuses_the_file_of_any_size(tmp_path):
    with pytest.raises(Exception, match="non-zero exit status"):
        in_opencv_4(sketchsmith.export(VERSION_1, tmp_path / "a.onnx"))(toy.pair(0)[0])
