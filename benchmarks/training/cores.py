"""Steps a second on one core, on all of them, and on all of them beside a busy program."""

import contextlib
import tempfile
from pathlib import Path

import torch

import sketchsmith
from benchmarks.cli.processes import one_core_taken
from benchmarks.samples import ring_pairs
from benchmarks.training.steps import in_a_new_process
from sketchsmith.training.loop import Progress
from sketchsmith.utils.parallel import core_count

WARM_UP_SECONDS, SECONDS, ROUND = 4, 8, 8
# A budget in steps picks the networks, whatever the cores.
RUNS = {
    "csgan-plus, smallest": {"method": "csgan-plus", "steps": 2000},
    "csgan-plus, grown": {"method": "csgan-plus", "steps": 8000},
    "cut-plus": {"method": "cut-plus", "steps": 8000, "pairing": "unpaired"},
    "restore": {"method": "restore", "steps": 8000},
}


class _MeasuredError(Exception):
    """Ends a run without its final scoring and export."""


def step_rate(data: Path, options: dict, threads: int) -> float:
    torch.set_num_threads(threads)
    seen: list[Progress] = []

    def note(progress: Progress) -> None:
        if progress.seconds > WARM_UP_SECONDS:
            seen.append(progress)
            # Whole rounds, since some steps also train the reverse direction.
            if progress.seconds - seen[0].seconds > SECONDS and (len(seen) - 1) % ROUND == 0:
                raise _MeasuredError

    # Large crops come at random, which so short a timing would not average out.
    config = {"step": {"adversarial_from": 0, "reverse_every": ROUND}, "data": {"large_crops": 0}}
    with tempfile.TemporaryDirectory() as out, contextlib.suppress(_MeasuredError):
        sketchsmith.train(data, out, config=config, callback=note, device="cpu", quiet=True, **options)
    return (len(seen) - 1) / (seen[-1].seconds - seen[0].seconds)


def cores(scratch: Path) -> None:
    data, count = ring_pairs(scratch / "few", 20), core_count()
    for name, options in RUNS.items():
        one, every = (in_a_new_process(step_rate, data, options, threads) for threads in (1, count))
        with one_core_taken():
            shared = in_a_new_process(step_rate, data, options, count)
        print(
            f"{name}: {one:.1f} steps a second on one thread, {every / one:.2f}x that on {count} cores, "
            f"and {shared / one:.2f}x beside a busy program",
            flush=True,
        )
