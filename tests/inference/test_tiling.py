import numpy as np
import pytest

import sketchsmith
from sketchsmith.inference import canvas
from sketchsmith.inference.model_file import ModelInfo
from sketchsmith.inference.session import Session
from sketchsmith.inference.tiling import Tiling

INFO = ModelInfo(method="restore", direction="AtoB", size=256, fit="none", multiple=8, reach=56, tile=1088)


def area(box):
    return (box[2] - box[0]) * (box[3] - box[1])


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize(
    "changes", [{"tile": 400}, {"tile": 96}, {"multiple": 256, "reach": 512, "tile": 576}]
)
@pytest.mark.parametrize("shape", [(1, 1), (1, 30_000), (30_000, 3), (401, 399), (1001, 1533)])
def test_tiles_keep_each_pixel_once_and_see_all_that_reaches_it(changes, shape):
    info, picture = INFO.model_copy(update=changes), noise(*shape, 3)
    tiling, padded, times_kept = (
        Tiling(info, picture),
        canvas.pad(picture, info.multiple),
        np.zeros(shape, int),
    )
    for tile in tiling.tiles():
        left, top, right, bottom = tile.seen
        assert (tiling.cut(tile) == padded[top:bottom, left:right]).all()
        for seen, kept, edge in zip(*tile, (0, 0, *tiling.size), strict=True):
            assert seen % info.multiple == 0 and (seen == edge or abs(seen - kept) >= info.reach)
        place, levels = tiling.patch(tile, canvas.to_nchw(tiling.cut(tile)[None]))
        assert (levels == picture[place]).all()
        times_kept[place] += 1
    assert (times_kept == 1).all()


@pytest.mark.parametrize(
    ("shape", "most_work"), [((3508, 2480), 1.17), ((1080, 1920), 1.06), ((9000, 9000), 1.25)]
)
def test_tiles_are_bounded_and_overlap_little(shape, most_work):
    areas = [area(tile.seen) for tile in Tiling(INFO, np.broadcast_to(np.uint8(0), (*shape, 1))).tiles()]
    assert max(areas) <= 1.02 * INFO.tile**2
    assert sum(areas) <= most_work * np.prod(shape)


def test_only_what_changed_is_run_again():
    before = noise(1080, 1920, 3)
    assert Tiling(INFO, before).tiles_changed_since(before) == []
    after = before.copy()
    after[5, 5, 2] ^= 1
    after[900:920, 1500:1520] ^= 1
    assert (
        sum(area(tile.seen) for tile in Tiling(INFO, after).tiles_changed_since(before)) < 0.05 * 1080 * 1920
    )


@pytest.mark.parametrize("threads", [1, 3])
def test_frames_equal_their_stills_however_little_of_them_changed(run, threads):
    model, frames = sketchsmith.load(run, threads=threads), [noise(301, 1203, 3)]
    model.info = model.info.model_copy(update={"tile": 400})
    for place in (np.s_[0, 0], np.s_[:0], np.s_[140:150, 30::1100], np.s_[-1, -1], np.s_[:]):
        frames.append(frames[-1].copy())
        frames[-1][place] += 128
    steady = model.steadied(frames, {}, scale=1)
    for frame, output in zip(frames, list(steady.translate_frames(frames, {}, scale=1)), strict=True):
        assert np.abs(output.samples.astype(int) - steady(frame, native=True)).max() <= 1


def test_the_number_of_cores_does_not_change_a_tiled_picture(run):
    outputs = []
    for threads in (1, 3, 12):
        model = sketchsmith.load(run, threads=threads)
        model.info = model.info.model_copy(update={"tile": 160})
        outputs.append(model(noise(203, 301, 3), native=True).astype(int))
    assert np.ptp(outputs, axis=0).max() <= 1


def test_an_error_in_one_tile_stops_the_others(run, monkeypatch):
    model, started = sketchsmith.load(run, threads=2), []
    model.info = model.info.model_copy(update={"tile": 112})

    def starved(*_):
        started.append(1)
        raise MemoryError

    monkeypatch.setattr(Session, "run", starved)
    with pytest.raises(MemoryError):
        model(noise(1000, 1000, 3), native=True)
    assert len(started) < 10
