import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from scipy import ndimage

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import list_images, read_image, read_raster
from sketchsmith.rings import View
from sketchsmith.rings.datasets import shots
from sketchsmith.rings.rendering import lighting

pytest.importorskip("mitsuba")

SMALL = {"pixels": 48, "samples": 1}


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def stems(folder):
    return {path.stem for path in list_images(folder)}


def test_the_traced_ring_lies_exactly_under_its_sketch(ring, monkeypatch):
    monkeypatch.setattr(lighting, "BACKDROP", (255, 0, 255))
    options = {"view": View(40, 25, 0.9, (0.03, -0.02)), "pixels": 160}
    traced = rings.trace(ring, samples=16, **options)
    metal = traced[..., 1] > 0.73 * traced[..., 0]
    inked = rings.sketch(ring, "flat", **options)[..., 0] < 128
    assert (metal & inked).sum() / (metal | inked).sum() > 0.94
    assert ndimage.center_of_mass(metal) == pytest.approx(ndimage.center_of_mass(inked), abs=0.25)


def test_metal_and_light_change_the_ring_and_not_the_table(ring):
    shares = []
    silver = rings.trace(ring, pixels=128, samples=4, light=-60, progress=shares.append).astype(int)
    gold = rings.trace(ring, pixels=128, samples=4, light=-60, metal="yellow-gold-14k").astype(int)
    relit = rings.trace(ring, pixels=128, samples=4, light=60).astype(int)
    inked = rings.sketch(ring, "flat", pixels=128)[..., 0] < 128
    table = ~ndimage.binary_dilation(inked, iterations=3)

    assert (gold - silver)[inked, 2].mean() < -40
    assert np.abs(relit - silver)[inked].mean() > 10
    assert np.ptp(np.percentile(silver[inked], (2, 98))) > 150
    assert (gold[table] == silver[table]).all()
    assert (relit[table] == silver[table]).all()
    assert (silver[0] == rings.BACKDROP).all()
    assert silver[table].min() < 215, "there is no shadow"
    assert shares == sorted(shares)
    assert shares[-1] == 1


@pytest.fixture(scope="module")
def paired(tmp_path_factory):
    return rings.dataset(tmp_path_factory.mktemp("rings"), 4, test_count=2, style="mixed", **SMALL)


def test_a_data_set_pairs_by_stem_and_lists_its_conditions(paired):
    assert stems(paired / "trainA") == stems(paired / "trainB")
    assert len(stems(paired / "testA") & stems(paired / "testB")) == 2
    rows = [json.loads(line) for line in (paired / "trainB" / "metadata.jsonl").read_text().splitlines()]
    expected = [(path.name, shot.metal, shot.light) for shot, path in shots(paired, "train")]
    assert [tuple(row.values()) for row in rows] == expected
    assert list(rows[0]) == ["file_name", "metal", "light"]
    assert len({shot.ring for split in ("train", "test") for shot, _ in shots(paired, split)}) == 6


def test_a_stopped_data_set_resumes_to_the_same_files(paired, tmp_path):
    def stop(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rings.dataset(tmp_path, 4, test_count=2, style="mixed", progress=stop, **SMALL)
    first = tmp_path / "trainB" / "ring-00000.png"
    written = first.stat().st_mtime_ns
    rings.dataset(tmp_path, 4, test_count=2, style="mixed", **SMALL)
    assert first.stat().st_mtime_ns == written
    assert contents(tmp_path) == contents(paired)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl+C to one process")
def test_ctrl_c_stops_a_data_set_quietly_and_keeps_only_whole_pictures(tmp_path):
    options = ["--out", tmp_path, "--count", "500", "--pixels", "64", "--samples", "64"]
    command = [sys.executable, "-m", "sketchsmith", "ring", "dataset", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            while not list_images(tmp_path / "trainB") and process.poll() is None:
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=60)[0], process.returncode) == (b"", 130)
        finally:
            process.kill()
    for shot, path in shots(tmp_path, "train"):
        whole = rings.trace(
            shot.ring, metal=shot.metal, light=shot.light, view=shot.view, pixels=64, samples=64
        )
        assert (read_image(path) == whole).all()


@pytest.mark.skipif(sys.platform == "win32", reason="Mitsuba handles no signals there")
def test_a_trace_that_is_interrupted_but_not_stopped_comes_out_whole():
    script = """if True:
        import os, signal, threading
        from sketchsmith import rings
        ring, caught = rings.Ring.random(1), []
        whole = rings.trace(ring, pixels=128, samples=144)
        signal.signal(signal.SIGINT, lambda *_: caught.append(1))
        def interrupt(share):
            if not caught:
                threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()
        assert (rings.trace(ring, pixels=128, samples=144, progress=interrupt) == whole).all() and caught
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_restyling_keeps_the_traced_pictures(paired, tmp_path):
    knot = rings.restyle(paired, tmp_path / "knot", style="knot")
    unpaired = rings.restyle(paired, tmp_path / "unpaired", style="knot", paired=False)
    shot, path = next(shots(paired, "train"))
    drawn = rings.sketch(shot.ring, "knot", view=shot.view, pixels=48)
    assert contents(knot / "trainB") == contents(unpaired / "trainB") == contents(paired / "trainB")
    assert (read_image(knot / "trainA" / path.name) == drawn).all()
    assert not stems(unpaired / "trainA") & stems(unpaired / "trainB")
    assert not set(contents(unpaired / "trainA").values()) & set(contents(knot / "trainA").values())


def test_buffers_are_paired_with_gold_rings_of_any_pattern(paired, tmp_path):
    rings.dataset(tmp_path, 1, test_count=0, style="buffers", patterns=True, **SMALL)
    ((shot, path),) = shots(tmp_path, "train")
    buffers = read_raster(tmp_path / "trainA" / f"{path.stem}.tif").samples
    assert (shot.metal, shot.ring.pattern, buffers.shape) == ("yellow-gold", "rails", (48, 48, 8))
    assert np.corrcoef(buffers[..., 2].ravel(), read_image(path)[..., 2].ravel())[0, 1] > 0.85
    with pytest.raises(SketchsmithError, match="buffers go with pictures in yellow-gold"):
        rings.restyle(paired, tmp_path / "other", style="buffers")


def test_a_fixed_metal_and_light_need_no_metadata(tmp_path):
    rings.dataset(tmp_path, 1, metal="rose-gold", light=0, **SMALL)
    assert [(shot.metal, shot.light) for shot, _ in shots(tmp_path)] == [("rose-gold", 0)]
    assert not list(tmp_path.rglob("metadata.jsonl"))


def test_a_data_set_never_mixes_with_other_files(paired, tmp_path):
    with pytest.raises(SketchsmithError, match="seed was 0"):
        rings.dataset(paired, 4, seed=1, style="mixed", **SMALL)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(SketchsmithError, match="not empty"):
        rings.dataset(tmp_path, 4, **SMALL)
