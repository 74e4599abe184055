import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
import toy

import sketchsmith
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import read_image, resize, write_image
from sketchsmith.inference import canvas

SKETCH, PICTURE = toy.pair(99)


def distance(first, second):
    return np.abs(first.astype(int) - second).mean()


def test_both_directions_translate(run):
    assert distance(sketchsmith.load(run)(SKETCH), PICTURE) < 12
    assert distance(sketchsmith.load(run, reverse=True)(PICTURE), SKETCH) < distance(PICTURE, SKETCH) / 2


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (7, 2), (33, 47), (301, 200)])
def test_the_output_has_the_inputs_size(run, shape, native):
    output = sketchsmith.load(run)(np.zeros(shape, np.uint8), native=native)
    assert (output.shape, output.dtype) == ((*shape, 3), np.uint8)


def test_a_large_picture_is_run_at_the_scale_of_training(run):
    model, large = sketchsmith.load(run), resize(SKETCH, 640, 640)
    model.info = model.info.model_copy(update={"detail_gain": 0})
    assert (model(large) == resize(model(resize(large, 32, 32)), 640, 640)).all()


def test_tiles_leave_no_seams(run, monkeypatch):
    model = sketchsmith.load(run)
    picture = np.random.default_rng(0).integers(0, 256, (203, 301, 3), np.uint8)
    whole = model(picture, native=True)
    model.info = model.info.model_copy(update={"tile": 112})
    assert np.abs(model(picture, native=True).astype(int) - whole).max() <= 1


def test_every_level_survives_the_trip_to_planes_and_back():
    levels = np.arange(256 * 3).reshape(1, 16, 16, 3).astype(np.uint8)
    assert (canvas.from_nchw(canvas.to_nchw(levels)) == levels).all()


def test_a_bad_file_is_named_and_the_others_finish(run, command, tmp_path):
    for name in [*(f"{number}.jpg" for number in range(60)), "sub/é x.PNG"]:
        write_image(tmp_path / "in" / name, SKETCH)
    (tmp_path / "in" / "30.jpg").write_bytes(b"oops")
    status, _, err = command("translate", run.folder, tmp_path / "in", "--out", tmp_path / "out")
    assert status == 1 and "30.jpg" in err and "60 of 61" in err
    assert (read_image(tmp_path / "out" / "sub" / "é x.png") == sketchsmith.load(run)(SKETCH)).all()


def test_inputs_that_share_a_stem_get_an_output_each(run, tmp_path):
    for name in ("a.jpg", "a.png", "b.png"):
        write_image(tmp_path / "in" / name, SKETCH)
    written = sketchsmith.translate(run, tmp_path / "in", tmp_path / "out").written
    assert [file.name for file in written] == ["a.jpg.png", "a.png.png", "b.png"]
    rival = write_image(tmp_path / "other" / "b.png", SKETCH)
    with pytest.raises(SketchsmithError, match="would both be written"):
        sketchsmith.translate(run, [tmp_path / "in", rival], tmp_path / "out")


def test_no_output_replaces_an_input(run, tmp_path):
    given = write_image(tmp_path / "in" / "a.png", SKETCH)
    write_image(tmp_path / "in" / "sub" / "a.png", PICTURE)
    for source, out in ((given, given), (given, given.parent), (given.parent, given.parent / "sub")):
        with pytest.raises(SketchsmithError, match="would replace an input"):
            sketchsmith.translate(run, source, out)
    assert (read_image(given) == SKETCH).all()


def test_one_half_of_a_side_by_side_pair(run, tmp_path):
    given = write_image(tmp_path / "pair.png", np.hstack([PICTURE, SKETCH]))
    sketchsmith.translate(run, given, tmp_path / "out.png", half="right")
    assert (read_image(tmp_path / "out.png") == sketchsmith.load(run)(SKETCH)).all()


def test_the_onnx_file_stands_alone_and_needs_no_torch(run, tmp_path):
    model = shutil.copy(run.models["AtoB"], tmp_path / "renamed.onnx")
    script = "import sys; from sketchsmith.cli import main; sys.exit(main() or 'torch' in sys.modules)"
    given, out = write_image(tmp_path / "in.png", SKETCH), tmp_path / "out.png"
    subprocess.run([sys.executable, "-c", script, "translate", model, given, "--out", out], check=True)
    assert (read_image(out) == sketchsmith.load(run)(SKETCH)).all()


def test_a_missing_damaged_foreign_or_newer_model_gets_a_plain_message(run, tmp_path):
    def message():
        with pytest.raises(SketchsmithError) as caught:
            sketchsmith.load(file)
        return str(caught.value)

    file, model = tmp_path / "model.onnx", onnx.load(run.models["AtoB"])
    assert "no model at" in message()
    file.write_bytes(model.SerializeToString()[:1000])
    assert "damaged" in message()
    for metadata, expected in (
        ({}, "not a sketchsmith model"),
        ({"sketchsmith": '{"version": 9}'}, "Upgrade"),
    ):
        onnx.helper.set_model_props(model, metadata)
        onnx.save(model, file)
        assert expected in message()
