import json
import subprocess
import sys

import pytest

from sketchsmith.cli import main
from sketchsmith.images import read_image
from sketchsmith.rings import Ring


@pytest.fixture(autouse=True)
def design(ring, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SKETCHSMITH_SHOP", raising=False)
    return ring.save(tmp_path / "ring.json")


def run(command):
    return main(["ring", *command.split()])


def test_new_edit_and_vary_make_what_python_makes(ring):
    assert run("new --out a.json --seed 1") == 0
    assert run("edit a.json --size ISO54 --wire 2 --out b.json") == 0
    assert run("vary a.json --seed 2 --lock 1 3 --out c.json") == 0
    assert Ring.load("a.json") == ring
    assert Ring.load("b.json") == ring.resized("ISO 54", wire=2)
    assert Ring.load("c.json") == ring.with_locks([0, 2]).varied(2)


def test_patterns_and_engraving_are_the_librarys_and_an_edit_says_what_gave_way(capsys):
    assert run("new --out a.json --seed 1 --pattern twist --repeats 6 --metal 585 --engraving Always") == 0
    twist = Ring.random(1, pattern="twist", repeats=6, metal="yellow-gold-14k", engraving="Always")
    assert Ring.load("a.json") == twist
    assert run("edit a.json --height 14 --no-pad --out b.json") == 0
    assert Ring.load("b.json") == twist.resized(height=14, pad=False)
    assert "went from 6 repeats" in capsys.readouterr().out


def test_a_folder_is_rendered_in_each_view(tmp_path):
    pytest.importorskip("mitsuba")
    assert run("render . --out shop --view angled side --format webp --pixels 32 --samples 1") == 0
    assert sorted(path.name for path in (tmp_path / "shop").iterdir()) == [
        "ring-angled.webp",
        "ring-side.webp",
    ]


def test_a_saved_design_is_replaced_only_when_forced(ring, capsys):
    assert run("new --out ring.json --seed 2") == 1
    assert "--force" in capsys.readouterr().err
    assert Ring.load("ring.json") == ring
    assert run("new --out ring.json --seed 1") == 0
    assert run("new --out ring.json --seed 2 --force") == 0
    assert Ring.load("ring.json") != ring


@pytest.mark.parametrize(
    "command", ["export a.stl", "pack a.zip", "sketch a.svg", "sketch a.jpg", "render a.png"]
)
def test_a_foreign_or_edited_file_is_replaced_only_when_forced(tmp_path, capsys, command):
    out, command = tmp_path / command.split()[1], command.replace(" ", " ring.json --out ")
    for _ in ("foreign", "edited"):
        out.write_bytes(b"mine")
        assert run(command) == 1
        assert "--force" in capsys.readouterr().err and out.read_bytes() == b"mine"
        assert run(f"{command} --force") == run(command) == 0
        assert out.read_bytes() != b"mine"
    assert {path.name for path in tmp_path.iterdir()} == {"ring.json", out.name}


def test_another_design_replaces_a_picture_but_no_order_or_casting_file(tmp_path, capsys):
    Ring.random(2).save("other.json")
    assert run("sketch ring.json --out a.png") == run("sketch other.json --out a.png") == 0
    assert run("pack ring.json --out a.zip") == run("pack ring.json --out a.zip --note Friday") == 0
    assert run("export ring.json --out a.stl") == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run("pack other.json --out a.zip") == run("export other.json --out a.stl") == 1
    assert capsys.readouterr().err.count("another design") == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_check_reports_and_fails_on_a_fault(ring_of, tmp_path, capsys):
    (tmp_path / "shop.toml").write_text("labour = 10\nmetals.silver.price_per_gram = 0")
    assert run("check ring.json --json --shop shop.toml") == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["castable"], report["price"], report["sizes"]["US"]) == (True, 10, "7")
    ring_of([0] * 5, [1] * 5).save("apart.json")
    assert run("check apart.json") == 1
    assert "FAIL one piece  2 pieces" in capsys.readouterr().out


def test_export_and_sketch_go_by_the_suffix(tmp_path):
    assert run("export ring.json --out out/ring.GLB") == run("sketch ring.json --out a.svg --style flat") == 0
    assert run("sketch ring.json --out a.png --pixels 64") == 0
    assert (tmp_path / "out" / "ring.GLB").read_bytes().startswith(b"glTF")
    assert (tmp_path / "a.svg").read_text().startswith("<svg")
    assert read_image("a.png").shape == (64, 64, 3)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("new --out a.json --size 7", "Which size is 7?"),
        ("check missing.json", "Cannot read missing.json"),
        ("export ring.json --out ring.json", "--out must end in .stl"),
        ("render drawing.png --out ./drawing.png", "is the input"),
        ("render drawing.png --out a.png --engine traced", "need a design"),
        ("render ring.json --out a.jpg --background transparent", "cannot hold a transparent ground"),
        ("render ring.json --out a.png --view top side", "for a folder"),
        ("render ring.json --out a.png --view uprite", "Did you mean 'upright'"),
        ("render ring.json --out a.jpg --turntable 8", "--out must end in .gif"),
        ("render ring.json --out a.gif --turntable 100000", "frames must be from 2 to 360"),
        ("render ring.json --out a.gif --turntable 360 --pixels 2048", "fewer or smaller frames"),
    ],
)
def test_bad_input_gets_a_message_and_changes_nothing(tmp_path, capsys, command, message):
    (tmp_path / "drawing.png").write_bytes(b"mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run(command) == 1
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_export_imports_nothing_heavy():
    script = (
        "import sys; from sketchsmith.cli import main; main('ring export ring.json --out a.stl'.split());"
        "print({'torch', 'trimesh', 'mitsuba', 'onnxruntime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).splitlines() == [
        "Wrote a.stl",
        "set()",
    ]
