"""More than one answer: seeds, reference pictures, tiles and video."""

import numpy as np
import pytest
import toy

import sketchsmith
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import read_image, write_image

SKETCH, MASK = toy.pair(99)[0], toy.boxes(99)


def painted(seed, redness):
    colour = np.rint(np.multiply(toy.RED, redness) + np.multiply(toy.BLUE, 1 - redness))
    return toy.pair(seed, colour=colour)[1] + np.random.default_rng(seed).integers(
        0, 3, (32, 32, 3), np.uint8
    )


def redness(picture, mask=MASK):
    red, _, blue = picture[mask].mean(0)
    return 0.5 + (red - blue) / 280


@pytest.fixture(scope="module")
def varied_run(tmp_path_factory):
    """Its boxes range evenly from blue to red, and their sketches do not say which."""
    data = toy.write_pairs(tmp_path_factory.mktemp("data"), 40)
    for seed, share in enumerate(np.random.default_rng(0).permutation(np.linspace(0, 1, 40))):
        write_image(data / "trainB" / f"{seed}.png", painted(seed, share))
    one_way = {"both_directions": False, "cycle": 0, "cyclic_synthesized": 0, "adversarial": 0}
    config = toy.small(method="csgan-plus", losses=one_way, optimizer={"learning_rate": 0.01})
    return sketchsmith.train(data, tmp_path_factory.mktemp("run"), steps=250, config=config, quiet=True)


def test_colours_vary_between_seeds_and_between_inputs_as_the_targets_do(varied_run):
    model = sketchsmith.load(varied_run)
    by_seed = [redness(model(SKETCH, seed=seed)) for seed in range(40)]
    by_input = [redness(model(toy.pair(seed)[0]), toy.boxes(seed)) for seed in range(100, 140)]
    for shares in (by_seed, by_input):
        assert np.std(shares) == pytest.approx(np.linspace(0, 1, 40).std(), rel=0.5)
    assert (model(SKETCH, seed=7) == sketchsmith.load(varied_run)(SKETCH, seed=7)).all()
    assert (model(SKETCH, seed=0) == model(SKETCH)).all()


def test_a_slightly_different_input_keeps_its_colours(varied_run):
    model, grainy = (
        sketchsmith.load(varied_run),
        SKETCH + np.random.default_rng(0).integers(0, 3, SKETCH.shape, np.uint8),
    )
    assert redness(model(grainy)) == pytest.approx(redness(model(SKETCH)), abs=0.03)


def test_a_reference_picture_sets_the_colour(varied_run):
    model = sketchsmith.load(varied_run)
    blue, red = (redness(model(SKETCH, like=painted(200, share), seed=3)) for share in (0, 1))
    assert blue < 0.25 and red > 0.75


def test_tiles_have_no_seams(varied_run):
    model, large = sketchsmith.load(varied_run), np.tile(SKETCH, (5, 18, 1))
    whole = model(large, native=True, seed=5)
    model.info = model.info.model_copy(update={"tile": 96})
    assert np.abs(model(large, native=True, seed=5).astype(int) - whole).max() <= 1


def test_the_frames_of_a_clip_share_one_style_and_one_noise(varied_run):
    frames = [np.hstack([SKETCH, SKETCH, toy.pair(seed)[0]]) for seed in range(4)]
    steady = sketchsmith.load(varied_run).varied(9).steadied(frames, {}, scale=1)
    stills = [steady.translate(frame, {}, scale=1).samples[:, :32] for frame in frames]
    assert all((one == stills[0]).all() for one in stills)


def test_the_command_redoes_a_picture_for_another_seed_or_reference(varied_run, tmp_path, command):
    sketch, reference, out = (tmp_path / f"{name}.png" for name in ("sketch", "reference", "out"))
    write_image(sketch, SKETCH)
    write_image(reference, painted(200, 1))
    model = sketchsmith.load(varied_run)
    for flags, keywords in (
        ([], {}),
        (["--seed", 4], {"seed": 4}),
        (["--like", reference], {"like": reference}),
    ):
        assert command("translate", varied_run.folder, sketch, "--out", out, *flags)[0] == 0
        assert (read_image(out) == model(SKETCH, **keywords)).all()
    status, _, message = command("translate", varied_run.folder, sketch, "--out", out, "--seed", 2**32)
    assert status and "whole number from 0" in message


def test_a_model_with_one_answer_says_so(tmp_path, request):
    old = request.config.rootpath / "tests" / "fixtures" / "run-v1" / "run"
    write_image(tmp_path / "in.png", SKETCH)
    assert (
        "changes nothing"
        in sketchsmith.translate(old, tmp_path / "in.png", tmp_path / "out.png", seed=1).notes[0]
    )
    with pytest.raises(SketchsmithError, match="no style code"):
        sketchsmith.load(old)(SKETCH, like=SKETCH)
