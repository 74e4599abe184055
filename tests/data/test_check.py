import json
from pathlib import Path

import numpy as np
import toy

import sketchsmith
from sketchsmith.images import read_image, resize, write_image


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


def test_the_ring_studys_test_set_leaks(real_data):
    leaks = sketchsmith.check_data(real_data / "rings").leaks
    assert sorted(Path(copy).parent.name for copy in leaks) == ["testA"] + ["testB"] * 8
