import shutil

import numpy as np
import pytest
import tifffile
from PIL import Image
from server.tiny_models import write_model

import sketchsmith
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Raster, read_image, read_pages, write_image
from sketchsmith.inference.conditions import Condition
from sketchsmith.inference.translator import Translator


def flat(level, shape=(12, 20, 3)):
    return np.full(shape, level, np.uint8)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def names(paths):
    return [path.name for path in paths]


@pytest.fixture
def negative(tmp_path):
    return write_model(tmp_path / "negative.onnx", -1)


@pytest.fixture
def given(tmp_path):
    for level in range(4):
        write_image(tmp_path / "in" / f"{level}.png", flat(level))
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_real_targets_are_not_replaced_or_added_to(negative, given, out, command):
    for level in (1, 2):
        write_image(out / f"{level}.png", flat(99))
    before = contents(out)
    status, _, err = command("translate", negative, given, "--out", out)
    assert status == 1 and "--force" in err and len(err.splitlines()) == 1
    assert contents(out) == before
    assert command("translate", negative, given, "--out", out, "--force")[0] == 0
    assert (read_image(out / "1.png") == 254).all()


def test_only_what_is_missing_or_changed_is_translated_again(negative, given, out):
    sketchsmith.translate(negative, given, out)
    (out / "1.png").unlink()
    write_image(given / "2.png", flat(50))
    (out / ".0123456789ab.partial").touch()
    again = sketchsmith.translate(negative, given, out)
    assert names(again.skipped) == ["0.png", "3.png"] and names(again.written) == sorted(contents(out))
    assert (read_image(out / "2.png") == 205).all()


def test_another_model_or_option_translates_again(tmp_path, given, out):
    lit = {"conditions": [Condition(name="light", default=0, low=0, high=1)], "tints": [[0.1] * 3]}
    first, second = (write_model(tmp_path / f"{gain}.onnx", gain, **lit) for gain in (1, -1))
    for model, options in [
        (first, {}),
        (second, {}),
        (second, {"settings": {"light": 1}}),
        (second, {"settings": {"light": 1}, "half": "left"}),
        (second, {"settings": {"light": 1}, "half": "left", "native": True}),
    ]:
        counts = [len(sketchsmith.translate(model, given, out, **options).skipped) for _ in range(2)]
        assert counts == [0, 4]


def test_an_edited_output_is_kept_and_the_rest_go_on(negative, given, out):
    sketchsmith.translate(negative, given, out)
    write_image(out / "0.png", flat(7))
    (out / "3.png").unlink()
    again = sketchsmith.translate(negative, given, out)
    assert "has changed" in again.failed[given / "0.png"] and len(again.written) == 3
    assert (read_image(out / "0.png") == 7).all()


def test_a_moved_folder_of_outputs_is_taken_up_again(negative, given, out, tmp_path):
    sketchsmith.translate(negative, given, tmp_path / "first")
    shutil.move(tmp_path / "first", out)
    assert len(sketchsmith.translate(negative, given, out).written) == 4
    assert len(sketchsmith.translate(negative, given, out).skipped) == 4


@pytest.mark.parametrize("inside", [".", "results"])
def test_outputs_among_the_inputs_do_not_become_inputs(negative, tmp_path, inside):
    folder = write_image(tmp_path / "photos" / "a.jpg", flat(0)).parent
    first, again = (sketchsmith.translate(negative, folder, folder / inside) for _ in range(2))
    assert first.written == again.written == again.skipped == [folder / inside / "a.png"]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_each_page_of_a_tiff_is_translated_with_its_own_size_and_dpi(negative, tmp_path, out, dtype):
    levels = np.iinfo(dtype).max // 255
    with tifffile.TiffWriter(tmp_path / "scan.tif") as tiff:
        tiff.write(flat(10).astype(dtype) * levels, resolution=(300, 300))
        tiff.write(flat(0, (3, 5, 3)), subfiletype=1)
        tiff.write(flat(20, (30, 10)).astype(dtype) * levels)
        tiff.write(flat(30).astype(dtype) * levels, resolution=(204, 98), extratags=[(0x0112, "H", 1, 6)])
        tiff.write(flat(40).astype(dtype) * levels, resolution=(100, 100), resolutionunit="centimeter")
    (written,) = sketchsmith.translate(negative, tmp_path / "scan.tif", out).written
    pages = tifffile.TiffFile(written).pages
    assert written.name == "scan.tif"
    assert [(page.shape[:2], page.asarray().mean(), page.resolution) for page in pages] == [
        ((12, 20), 245, (300, 300)),
        ((30, 10), 235, (1, 1)),
        ((20, 12), 225, (98, 204)),
        ((12, 20), 215, (254, 254)),
    ]
    (reason,) = sketchsmith.translate(negative, tmp_path / "scan.tif", out, format="png").failed.values()
    assert "has 4 pages" in reason


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_a_cut_off_tiff_or_animation_is_not_translated_in_part(negative, tmp_path, out):
    first, *others = map(Image.fromarray, np.random.default_rng(0).integers(0, 256, (4, 40, 40), np.uint8))
    for name in ("a.tif", "a.png", "a.gif", "a.webp"):
        first.save(file := tmp_path / name, save_all=True, append_images=others)
        whole = file.read_bytes()
        for share in (0.1, 0.3, 0.55, 0.9):
            file.write_bytes(whole[: int(share * len(whole))])
            assert list(sketchsmith.translate(negative, file, out).failed) == [file], (name, share)


@pytest.mark.parametrize("kind", ["png", "jpg", "tif", "bmp", "webp", "avif"])
def test_the_dpi_is_kept_through_each_format(negative, tmp_path, out, kind):
    Image.fromarray(flat(0)).save(tmp_path / "a.png", dpi=(600, 300))
    (there,) = sketchsmith.translate(negative, tmp_path / "a.png", out, format=kind).written
    (back,) = sketchsmith.translate(negative, there, tmp_path / "back.png").written
    assert there.name == f"a.{kind}"
    assert Image.open(back).info["dpi"] == pytest.approx((600, 300), abs=0.05)


def test_a_page_drawn_larger_prints_at_the_same_size():
    assert Raster(flat(0, (48, 40, 3))).in_place_of(Raster(flat(0), (100, 50))).dpi == (200, 200)


@pytest.mark.parametrize(
    ("name", "kind", "message"), [("out", "pdf", "is one of"), ("a.png", "tif", "disagrees")]
)
def test_a_format_that_cannot_be_obeyed_is_refused(negative, given, tmp_path, name, kind, message):
    with pytest.raises(SketchsmithError, match=message):
        sketchsmith.translate(negative, given / "0.png", tmp_path / name, format=kind)


def test_every_file_that_is_left_out_is_named(negative, given, out, command):
    for name in ("notes.txt", ".DS_Store"):
        (given / name).touch()
    status, _, err = command("translate", negative, given, "--out", out)
    assert status == 0 and "notes.txt" in err and "DS_Store" not in err
    (given / "scan.PDF").write_bytes(b"%PDF-1.4")
    status, _, err = command("translate", negative, given, "--out", out)
    assert status == 1 and "scan.PDF cannot be read" in err and "4 of 5" in err


def test_a_picture_too_wide_for_png_is_named_and_fits_a_tiff(negative, given, out):
    Image.new("L", (1_000_001, 1)).save(wide := given / "1.png")
    result = sketchsmith.translate(negative, given, out)
    assert (
        len(result.written) == 3 and f"{wide} cannot be translated: PNG holds at most" in result.failed[wide]
    )
    (written,) = sketchsmith.translate(negative, wide, out, format="tif").written
    assert next(read_pages(written)).samples.shape == (1, 1_000_001, 3)


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("Failed to allocate memory")])
def test_running_out_of_memory_on_one_picture_stops_no_other(negative, given, out, monkeypatch, error):
    translate = Translator.translate

    def starved(self, picture, *arguments, **options):
        if picture.samples.max() == 1:
            raise error
        return translate(self, picture, *arguments, **options)

    monkeypatch.setattr(Translator, "translate", starved)
    result = sketchsmith.translate(negative, given, out)
    assert names(result.written) == ["0.png", "2.png", "3.png"] and "memory" in result.failed[given / "1.png"]
