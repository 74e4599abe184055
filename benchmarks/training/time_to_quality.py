"""Our minutes to a fully trained peer's scores, against that peer's schedule at its step here."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch

import sketchsmith
from benchmarks.training.steps import in_a_new_process, step_cost
from sketchsmith.evaluation.scores import Means
from sketchsmith.training.hardware import has_bfloat16

CPU = torch.device("cpu")
# Each try is a new run, since the learning rate's schedule spans the budget.
TRIES = (1, 2, 3.5)
SLOWER_WITHOUT_BFLOAT16 = 2.5


class Peer(NamedTuple):
    """A model released with pytorch-CycleGAN-and-pix2pix. docs/results.md gives the scores' sources."""

    method: str
    steps: int
    matched_by: Callable[[Means], bool]
    ours: dict[str, str]
    first_minutes: float


PEERS = {
    "facades": Peer(
        "pix2pix",
        80_000,
        lambda ours: ours["ssim"] >= 0.26 and ours["lpips"] <= 0.42 and ours["kid"] <= 54,
        {"methods": "csgan-plus", "direction": "BtoA"},
        first_minutes=1,
    ),
    "horse2zebra": Peer(
        "cyclegan", 266_800, lambda ours: ours["kid"] <= 37, {"methods": "cut-plus"}, first_minutes=10
    ),
}


def scores_after(options: dict[str, str], data: Path, out: Path, minutes: float) -> Means:
    found = sketchsmith.compare(
        data, out, minutes=minutes, score_size=256, device="cpu", quiet=True, **options
    )
    print(found.as_table(), flush=True)
    return found[options["methods"]]


def time_to_quality(peer: Peer, data: Path, scratch: Path) -> None:
    theirs = peer.steps * step_cost(peer.method, "plain", CPU, 5).seconds / 60
    print(f"{peer.method} on {data.name}: {peer.steps:,} steps would take {theirs:,.0f} minutes", flush=True)
    for factor in TRIES:
        minutes = factor * peer.first_minutes * (1 if has_bfloat16(CPU) else SLOWER_WITHOUT_BFLOAT16)
        if peer.matched_by(
            in_a_new_process(scores_after, peer.ours, data, scratch / f"{data.name}-{factor}", minutes)
        ):
            print(f"Matched in {minutes:g} minutes: {theirs / minutes:,.0f}x", flush=True)
            return
        print(f"Not matched in {minutes:g} minutes", flush=True)
