import json
from pathlib import Path

import numpy as np
import pytest
import toy

import sketchsmith
from sketchsmith.images import list_images, read_image, resize, write_image


def test_a_clean_data_set_is_described(command, tmp_path):
    toy.write_pairs(tmp_path / "data", 12)
    toy.write_pairs(tmp_path / "data", 3, ["testA", "testB"], first=50)
    status, out, _ = command("data", "check", tmp_path / "data", "--sheet", tmp_path / "sheet.png")
    assert status == 0
    assert "trainA: 12 (12 at 32x32 8-bit colour)" in out and "testB: 3" in out and "No problems" in out
    assert read_image(tmp_path / "sheet.png").shape == (4 * 132 - 4, 10 * 132 - 4, 3)


def test_each_kind_of_problem_is_named(command, tmp_path):
    data = toy.write_pairs(tmp_path / "data", 16, height=128, width=128)
    (data / "trainA" / "1.png").write_bytes(b"")
    (data / "trainB" / "2.png").unlink()
    write_image(data / "trainB" / "3.png", np.zeros((10, 90, 3), np.uint8))
    write_image(data / "valA" / "rescaled.jpg", resize(read_image(data / "trainA" / "4.png"), 200, 200))
    write_image(data / "valA" / "new.png", toy.pair(77, 128, 128)[0])
    report = json.loads(command("data", "check", data, "--json", "--sheet", tmp_path / "sheet.png")[1])
    for kind, name in (("unreadable", "1.png"), ("unmatched", "2.png"), ("misshapen", "3.png")):
        assert [name in problem for problem in report[kind]] == [True]
    assert report["leaks"] == {str(data / "valA" / "rescaled.jpg"): str(data / "trainA" / "4.png")}
    assert not report["sound"]


@pytest.mark.parametrize("flat", [True, False])
def test_the_sheet_is_never_written_among_the_pictures(command, tmp_path, monkeypatch, flat):
    monkeypatch.setenv("SKETCHSMITH_CACHE", str(tmp_path / "cache"))
    data = tmp_path / "data"
    if flat:
        for seed in range(12):
            write_image(data / f"{seed}.png", np.hstack(toy.pair(seed)))
    else:
        toy.write_pairs(data, 12)
    monkeypatch.chdir(data if flat else data / "trainB")
    before = set(data.rglob("*"))
    status, _, err = command("data", "check", "." if flat else "..")
    assert status == 0 and read_image(err.removeprefix("Contact sheet: ").strip()).shape == (524, 1316, 3)
    status, _, err = command("data", "check", data, "--sheet", "new/sheet.png", "--force")
    assert status == 1 and "among the data set's pictures" in err
    assert set(data.rglob("*")) == before


def test_the_sheet_replaces_only_itself(command, tmp_path, monkeypatch):
    monkeypatch.setenv("SKETCHSMITH_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(toy.write_pairs(tmp_path / "data", 4))
    assert [command("data", "check", ".")[2] for _ in range(2)] == ["Contact sheet: contact-sheet.png\n"] * 2
    Path("contact-sheet.png").write_bytes(b"mine")
    assert "cache" in command("data", "check", ".")[2]
    status, _, err = command("data", "check", ".", "--sheet", "contact-sheet.png")
    assert status == 1 and "--force" in err and Path("contact-sheet.png").read_bytes() == b"mine"
    assert command("data", "check", ".", "--sheet", "contact-sheet.png", "--force")[0] == 0


@pytest.mark.parametrize(("count", "height", "width"), [(1, 32, 32), (7, 32, 48), (35, 48, 32)])
def test_a_sheet_left_among_the_pictures_is_not_data(tmp_path, count, height, width):
    data = toy.write_pairs(tmp_path / "data", count, height=height, width=width)
    sheet = read_image(sketchsmith.check_data(data, sheet=tmp_path / "sheet.png").sheet)
    left = write_image(data / "trainA" / "contact-sheet.png", sheet)
    assert left not in list_images(data)
    for picture in (sheet - 1, sheet[1:], toy.pair(0)[1]):
        assert write_image(left, picture) in list_images(data)


def test_the_ring_studys_test_set_leaks(real_data):
    leaks = sketchsmith.check_data(real_data / "rings").leaks
    assert sorted(Path(copy).parent.name for copy in leaks) == ["testA"] + ["testB"] * 8
