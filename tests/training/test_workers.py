import itertools
import os
import signal
import subprocess
import sys
import threading

import pytest
import torch
import toy
from safetensors.torch import load_file

import sketchsmith
from sketchsmith.networks.backbone import load_backbone
from sketchsmith.networks.generator import RGB
from sketchsmith.training import hardware, loop
from sketchsmith.training.batch import micro_batches
from sketchsmith.training.device_check import _random_batch
from sketchsmith.training.gradients import Gradients, accumulate
from sketchsmith.training.recipe import resolve
from sketchsmith.training.trainer import Trainer
from sketchsmith.training.workers import start_workers

pytestmark = pytest.mark.usefixtures("no_export")

CPU, CHANNELS = torch.device("cpu"), {"a": RGB, "b": RGB}


@pytest.fixture(autouse=True)
def four_cores(monkeypatch):
    monkeypatch.setattr(hardware, "core_count", lambda: 4)
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    yield
    torch.set_num_threads(before)


def train(data, out, settings, **options):
    return sketchsmith.train(data, out, config=settings, **{"device": "cpu", "quiet": True} | options)


def threads_of_steps(patch):
    seen, step = [], Trainer.step

    def noting(trainer, *arguments):
        seen.append((trainer.workers.count, torch.get_num_threads()))
        return step(trainer, *arguments)

    patch.setattr(Trainer, "step", noting)
    return seen


def test_workers_run_at_once_with_a_share_of_the_threads_and_give_them_back():
    both = threading.Barrier(2, timeout=60)

    def meet(item):
        both.wait()
        return item, torch.get_num_threads(), torch.is_grad_enabled()

    with start_workers(2) as workers, torch.no_grad():
        assert workers.map(meet, "ab") == [("a", 2, False), ("b", 2, False)]
    assert torch.get_num_threads() == 4


def test_a_gradient_is_kept_without_a_copy_unless_it_is_shared_or_laid_out_otherwise():
    parameters = [torch.nn.Parameter(torch.zeros(2, 3)) for _ in range(4)]
    own, shared, turned = torch.ones(2, 3), torch.ones(2, 3), torch.ones(3, 2).T
    later = [torch.full((2, 3), float(index)) for index in range(4)]
    accumulate(parameters, [Gradients({}, [own, shared, shared, turned]), Gradients({}, later)])
    assert [one.grad.unique().tolist() for one in parameters] == [[1], [2], [3], [4]]
    assert parameters[0].grad is own and parameters[3].grad.is_contiguous()


def test_micro_batches_hold_every_crop_once():
    batch = dict.fromkeys("ab", toy.crops(torch.arange(5.0).view(5, 1, 1, 1).expand(5, 3, 8, 8)))
    parts = [part["b"].image[:, 0, 0, 0].tolist() for part in micro_batches(batch, 3)]
    assert parts == [[0], [1, 2], [3, 4]]
    assert len(micro_batches(batch, 8)) == 5


@pytest.mark.parametrize("method", ["csgan-plus", "cut-plus", "cyclegan", "pix2pix", "restore"])
def test_crops_side_by_side_give_the_gradients_of_the_whole_batch(backbone, method):
    recipe = resolve(toy.small(method=method, networks={"backbone": str(backbone)}))
    assert recipe.cropwise

    def gradients(count):
        with start_workers(count) as workers:
            trainer, found = Trainer(recipe, CHANNELS, load_backbone(str(backbone)), CPU, workers=workers), []

            def note(*_):
                found.extend(
                    one.grad.flatten().clone()
                    for one in trainer.networks.parameters()
                    if one.grad is not None
                )

            trainer.before_update = note
            losses = trainer.step(_random_batch(CHANNELS, 32, CPU), 0, 0.5)
        return torch.cat(found), {name: float(value) for name, value in losses.items()}

    (whole, losses), (split, split_losses) = gradients(1), gradients(2)
    assert split_losses == pytest.approx(losses, rel=1e-4, abs=1e-7)
    assert (split - whole).norm() < 0.01 * whole.norm()


@pytest.mark.parametrize("method", ["csgan-plus", "cut-plus", "restore"])
def test_a_run_on_several_threads_resumes_exactly(pairs, backbone, tmp_path, monkeypatch, method):
    settings = toy.small(method=method, networks={"backbone": str(backbone)}, data={"batch_size": 4})
    seen = threads_of_steps(monkeypatch)
    train(pairs, tmp_path / "unbroken", settings, steps=10)
    assert set(seen) == {(4, 1)}
    with pytest.raises(KeyboardInterrupt):
        train(
            pairs,
            tmp_path / "broken",
            settings,
            steps=10,
            callback=lambda now: now.step == 3 and signal.raise_signal(signal.SIGINT),
        )
    train(pairs, tmp_path / "broken", settings, steps=10)
    one, other = (load_file(tmp_path / name / "checkpoint.safetensors") for name in ("unbroken", "broken"))
    assert [name for name in one if not torch.equal(one[name], other[name])] == []


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        (toy.small(method="cut"), {}),
        (toy.small("paper", method="csgan"), {}),
        (toy.small(), {"loss": lambda output, target: (output - target).std()}),
    ],
)
def test_what_threads_cannot_share_stays_whole_and_within_the_containers_limit(
    pairs, tmp_path, monkeypatch, settings, options
):
    monkeypatch.setattr(hardware, "core_count", lambda: 2)
    seen = threads_of_steps(monkeypatch)
    train(pairs, tmp_path, settings, steps=1, **options)
    assert seen == [(1, 2)]
    assert torch.get_num_threads() == 4


@pytest.mark.parametrize(("cores", "said"), [(2, False), (1, True)])
def test_a_run_says_when_it_was_short_of_processor_time(pairs, tmp_path, monkeypatch, capsys, cores, said):
    class Clocks:
        now = 0
        ticks = itertools.count()

        def monotonic(self):
            self.now = next(self.ticks)
            return self.now

        def process_time(self):
            return cores * self.now

    monkeypatch.setattr(loop, "time", Clocks())
    train(pairs, tmp_path, toy.small(data={"batch_size": 2}), minutes=0.3, quiet=False)
    message = "only 50% of the processor time"
    assert (message in capsys.readouterr().err) == (message in (tmp_path / "report.html").read_text()) == said


def test_samples_appear_before_the_first_validation(pairs, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_FIRST_SAMPLES_SECONDS", 0)
    train(pairs, tmp_path, toy.small(), steps=10)
    steps = sorted(int(file.stem.split("-")[1]) for file in (tmp_path / "samples").glob("AtoB-*"))
    assert steps == [1, 5, 10]


@pytest.mark.skipif(sys.platform != "linux", reason="only GNU's OpenMP shows its spin count")
def test_idle_threads_soon_sleep():
    settings = {name: value for name, value in os.environ.items() if name != "GOMP_SPINCOUNT"}
    command = [sys.executable, "-c", "import sketchsmith.training.runner"]
    shown = subprocess.run(
        command, env=settings | {"OMP_DISPLAY_ENV": "verbose"}, capture_output=True, text=True, check=True
    )
    assert "GOMP_SPINCOUNT = '3000'" in shown.stderr
