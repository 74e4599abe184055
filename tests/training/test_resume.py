import errno
import multiprocessing
import os
import signal
import sys
import time

import numpy as np
import pytest
import torch
import toy
from safetensors.torch import load_file, save_file

import sketchsmith
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import write_image
from sketchsmith.recipes.options import METHODS, PRESETS
from sketchsmith.training.recipe import resolve
from sketchsmith.training.run import checkpoint
from sketchsmith.training.run.folder import RunFolder
from sketchsmith.training.trainer import Trainer

pytestmark = pytest.mark.usefixtures("no_export")


def train(data, out, settings=None, **options):
    options = {"steps": 12} | options
    return sketchsmith.train(data, out, config=settings or toy.small(), device="cpu", quiet=True, **options)


def state_of(out):
    return checkpoint.read_state(out / "checkpoint.safetensors")


def assert_same_state(first, second):
    one, other = (load_file(out / "checkpoint.safetensors") for out in (first, second))
    assert one.keys() == other.keys()
    assert [name for name in one if not torch.equal(one[name], other[name])] == []
    one, other = ([(m.step, m.losses, m.scores) for m in state_of(out).history] for out in (first, second))
    assert one == other


def before_step(patch, number, action):
    step = Trainer.step

    def interfering(trainer, batch, current, progress):
        if current == number:
            action(trainer)
        return step(trainer, batch, current, progress)

    patch.setattr(Trainer, "step", interfering)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("method", METHODS)
def test_a_run_resumed_after_ctrl_c_equals_an_unbroken_one(pairs, backbone, tmp_path, method, preset):
    settings = toy.small(preset, method=method)
    if method == "csgan-plus":
        settings["networks"]["backbone"] = str(backbone)
    if resolve(settings).step.pool:
        settings["step"] = {"pool": 3}
    train(pairs, tmp_path / "unbroken", settings)
    for number in (1, 7):
        with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
            before_step(patch, number, lambda _: signal.raise_signal(signal.SIGINT))
            train(pairs, tmp_path / "broken", settings)
        assert state_of(tmp_path / "broken").step == number + 1
    train(pairs, tmp_path / "broken", settings)
    assert_same_state(tmp_path / "unbroken", tmp_path / "broken")


def test_a_run_killed_at_twenty_random_moments_equals_an_unbroken_one(pairs, tmp_path):
    # Forking from a server that has imported torch saves seconds on each start.
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    if sys.platform != "win32":
        context.set_forkserver_preload(["sketchsmith.training.runner", "torch._dynamo"])
    random, out, steps = np.random.default_rng(0), tmp_path / "killed", [0]
    for _ in range(20):
        saving = context.Event()
        process = context.Process(target=toy.train_saving_every_step, args=(pairs, out, 200, saving))
        process.start()
        assert saving.wait(120)
        time.sleep(random.uniform(0, 0.06) * random.integers(2))  # Half of the kills land in a save.
        process.kill()
        process.join()
        steps.append(state_of(out).step)
    assert steps == sorted(steps) and 20 <= steps[-1] < 200
    for folder in (out, tmp_path / "unbroken"):
        process = context.Process(target=toy.train_saving_every_step, args=(pairs, folder, 200, None))
        process.start()
        process.join()
    assert_same_state(out, tmp_path / "unbroken")
    assert [file.name for file in out.rglob(".*")] in ([], [".lock"])


def test_a_run_keeps_its_own_recipe_when_the_presets_change(pairs, tmp_path, monkeypatch):
    train(pairs, tmp_path, steps=2, method="ps2gan", seed=5)
    monkeypatch.setattr(
        "sketchsmith.training.recipe.shipped", lambda *_: pytest.fail("the presets were read")
    )
    sketchsmith.train(pairs, tmp_path, steps=4, quiet=True)
    assert (state_of(tmp_path).step, state_of(tmp_path).recipe.seed) == (4, 5)


def test_a_folder_that_cannot_be_written_gets_a_plain_message(pairs, run, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SketchsmithError, match="Cannot write"):
        train(pairs, tmp_path / "file" / "run")
    failed = sketchsmith.translate(run, pairs / "trainA" / "0.png", tmp_path / "file" / "0.png").failed
    assert ["Cannot write" in reason for reason in failed.values()] == [True]


def test_a_full_disk_keeps_the_last_checkpoint(pairs, tmp_path, monkeypatch):
    def fill_disk(tensors, path, metadata):
        path.write_bytes(b"half a checkpoint")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("sketchsmith.training.loop.SAVE_EVERY_SECONDS", 0)
    monkeypatch.setattr("sketchsmith.training.loop._SAVING_SHARE", 1e9)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SketchsmithError, match="No space left"):
        before_step(patch, 5, lambda _: patch.setattr(checkpoint, "save_file", fill_disk))
        train(pairs, tmp_path / "full")
    assert state_of(tmp_path / "full").step == 5
    assert not list(tmp_path.rglob("*.partial"))
    train(pairs, tmp_path / "full")
    train(pairs, tmp_path / "unbroken")
    assert_same_state(tmp_path / "full", tmp_path / "unbroken")


def test_a_loss_that_is_not_finite_stops_the_run_and_is_named(pairs, tmp_path, monkeypatch):
    before_step(monkeypatch, 3, lambda trainer: trainer.generators["b"].head.bias.data.fill_(torch.nan))
    with pytest.raises(SketchsmithError, match=r"loss term \w+_b became nan"):
        train(pairs, tmp_path / "run")
    assert all(
        one.isfinite().all() for one in load_file(tmp_path / "run" / "checkpoint.safetensors").values()
    )


def test_a_larger_budget_trains_further_and_the_same_one_does_nothing(pairs, tmp_path):
    train(pairs, tmp_path, steps=4)
    history = state_of(tmp_path).history
    assert train(pairs, tmp_path, steps=4).steps == 4
    assert state_of(tmp_path).history == history
    assert train(pairs, tmp_path, steps=None, epochs=3).steps == 9


def test_a_budget_in_minutes_counts_the_time_already_spent(pairs, tmp_path):
    first = train(pairs, tmp_path, steps=None, minutes=0.01)
    assert state_of(tmp_path).seconds >= 0.6
    assert train(pairs, tmp_path, steps=None, minutes=0.01).steps == first.steps


def test_another_run_is_never_overwritten(pairs, tmp_path):
    out = tmp_path / "run"
    train(pairs, out, steps=2)
    before = (out / "checkpoint.safetensors").read_bytes()
    with pytest.raises(SketchsmithError, match="seed was 0, not 1"):
        train(pairs, out, seed=1)
    with pytest.raises(SketchsmithError, match="other pictures"):
        train(toy.write_pairs(tmp_path / "other", 24, first=100), out)
    with RunFolder(out).claimed(), pytest.raises(SketchsmithError, match="Another process"):
        train(pairs, out)
    with pytest.raises(SketchsmithError, match="would become training pictures"):
        train(pairs, pairs / "trainB" / "run")
    with pytest.raises(SketchsmithError, match="not empty"):
        train(pairs, tmp_path / "other")
    assert (out / "checkpoint.safetensors").read_bytes() == before


def test_a_damaged_or_newer_checkpoint_gets_a_plain_message(pairs, tmp_path):
    file = tmp_path / "checkpoint.safetensors"
    train(pairs, tmp_path, steps=2)
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(SketchsmithError, match="damaged"):
        train(pairs, tmp_path)
    save_file({}, file, {"sketchsmith": '{"version": 99}'})
    with pytest.raises(SketchsmithError, match="version 99"):
        train(pairs, tmp_path)


def test_training_leaves_the_callers_random_numbers_alone(pairs, tmp_path):
    before = torch.get_rng_state()
    train(pairs, tmp_path, steps=2)
    assert torch.equal(torch.get_rng_state(), before)


def test_an_edit_that_keeps_a_files_size_is_noticed(tmp_path):
    for seed in range(130):
        for side, picture in zip("AB", toy.pair(seed), strict=True):
            write_image(tmp_path / "data" / f"train{side}" / f"{seed:03d}.bmp", picture)
    train(tmp_path / "data", tmp_path / "run", steps=1)
    write_image(tmp_path / "data" / "trainB" / "001.bmp", toy.pair(1, colour=toy.BLUE)[1])
    with pytest.raises(SketchsmithError, match="other pictures"):
        train(tmp_path / "data", tmp_path / "run", steps=2)


@pytest.mark.parametrize(
    "seasons", [["cold", "summer"], ["winter", "summer", "spring"], ["summer", "winter"]]
)
def test_changed_metadata_is_noticed(tmp_path, seasons):
    def label(names):
        rows = [{"file_name": f"{n}.png", "season": names[n % len(names)]} for n in range(8)]
        toy.write_metadata(data / "trainB", rows)

    data = toy.write_pairs(tmp_path / "data", 8)
    label(["winter", "summer"])
    train(data, tmp_path / "run", steps=1)
    label(seasons)
    with pytest.raises(SketchsmithError, match="other metadata"):
        train(data, tmp_path / "run", steps=2)
