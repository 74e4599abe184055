import os
import subprocess
import sys
from pathlib import Path

import pytest

from sketchsmith.errors import SketchsmithError
from sketchsmith.utils.files import replacing, write_atomically
from sketchsmith.utils.folders import OutputFolder
from sketchsmith.utils.outputs import Outputs, WouldOverwrite, write_output


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SKETCHSMITH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "secret.bin"


def test_our_own_file_is_replaced_until_it_is_edited(out):
    write_output(out, "one")
    stamp = write_output(out, "two").stat().st_mtime_ns
    out.write_text("owt")
    os.utime(out, ns=(stamp, stamp))
    with pytest.raises(WouldOverwrite, match="has changed"):
        write_output(out, "three")
    assert out.read_text() == "owt" and list(out.parent.iterdir()) == [out]
    assert write_output(out, "three", force=True).read_text() == "three"


def test_a_foreign_file_stays_unless_it_is_empty_or_has_the_same_bytes(out):
    write_output(out.with_name("elsewhere"), "one")
    out.write_text("one")
    with pytest.raises(WouldOverwrite, match="no record"):
        write_output(out, "two")
    assert write_output(out, "one").read_text() == "one"
    out.with_name("empty").touch()
    assert write_output(out.with_name("empty"), "one").read_text() == "one"


def test_a_file_is_finished_only_for_its_own_recipe_and_while_unedited(out):
    Outputs().write(out, "one", recipe="a")
    assert Outputs().is_finished(out, "a")
    assert not Outputs().is_finished(out, "b") and not Outputs(force=True).is_finished(out, "a")
    out.write_text("two")
    assert not Outputs().is_finished(out, "a")


def test_the_notes_hold_no_names_and_survive_damage(out, cache):
    write_output(out, "one")
    (ledger,) = cache.glob("*/*")
    assert set(ledger.name + ledger.read_text()) <= set("0123456789abcdef \n")
    ledger.write_bytes(ledger.read_bytes() * 2000 + b"\n\xff cut sho")
    write_output(out, "two")
    assert write_output(out, "three").read_text() == "three" and ledger.stat().st_size < 1000


def test_without_a_cache_files_are_written_but_not_replaced(out, cache):
    cache.write_text("not a folder")
    assert write_output(out, "one") == write_output(out, "one")
    with pytest.raises(WouldOverwrite):
        write_output(out, "two")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows goes by a scratch file's age")
def test_only_scratch_files_of_dead_processes_are_cleared(out):
    script = (
        "import os, sys, pathlib; from sketchsmith.utils.files import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as partial: partial.touch(); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, out], check=True)
    kept = [out.with_name(".notes.partial"), out.with_name(".00000000-999999999-0123456789ab.partial")]
    for file in (*kept, out.with_name(".0123456789ab.partial")):
        file.touch()
    with replacing(out.with_name("busy")) as busy:
        busy.touch()
        write_output(out, "one")
        assert set(out.parent.iterdir()) == {out, busy, *kept}


def test_a_scanners_brief_hold_on_a_file_is_waited_out(out, monkeypatch):
    holds, rename = [PermissionError, PermissionError], Path.replace

    def held(partial, path):
        if holds:
            raise holds.pop()
        return rename(partial, path)

    monkeypatch.setattr(Path, "replace", held)
    assert write_atomically(out, "one").read_text() == "one"


def test_a_folder_is_claimed_if_empty_or_begun_and_by_one_at_a_time(out):
    def refusal(path):
        with pytest.raises(SketchsmithError) as caught, OutputFolder(path, "marker", "run").claimed():
            pass
        return str(caught.value)

    out.write_text("mine")
    assert "is a file" in refusal(out) and "holds no run" in refusal(out.parent)
    assert list(out.parent.iterdir()) == [out]
    out.with_name("marker").touch()
    stale = write_atomically(out.parent / "deep" / ".0123456789ab.partial", "")
    with OutputFolder(out.parent, "marker", "run").claimed():
        assert not stale.exists() and "Another process" in refusal(out.parent)
