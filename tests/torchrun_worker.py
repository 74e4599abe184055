"""What each process runs in the tests of torchrun: python torchrun_worker.py DATA OUT stall|finish"""

import os
import sys
import time
from pathlib import Path

import toy

import sketchsmith
from sketchsmith.training import loop
from sketchsmith.utils.files import write_atomically

STEPS = 8
SLOW = {"winograd": False, "learning_rate": 1e-6, "discriminator_learning_rate": 1e-6}
SETTINGS = {
    # At the papers' rate, Adam blows rounding up within a few steps, even between two counts of threads.
    "paper": toy.small("paper", method="csgan", step={"pool": 5}, optimizer=SLOW),
    "fast": toy.small(
        method="csgan-plus",
        optimizer={"bfloat16": False, "winograd": False},
        data={"crop": 16, "large_crops": 0.4},
    ),
}


def train(data, out, name, **options):
    options = {"steps": STEPS, "batch_size": 2, "quiet": True} | options
    return sketchsmith.train(data, out, config=SETTINGS[name], device="cpu", **options)


def stall_at_step_four(marker):
    step = loop.Loop._step

    def stalling(self, progress):
        if self.state.step == 4 and os.environ["RANK"] == "1":
            write_atomically(marker, str(os.getpid()))
            time.sleep(300)
        step(self, progress)

    loop.Loop._step = stalling


if __name__ == "__main__":
    data, out = map(Path, sys.argv[1:3])
    toy.replace_export(setattr, lambda *_: None)
    loop.SAVE_EVERY_SECONDS, loop._SAVING_SHARE = 0, 1e9
    if sys.argv[3] == "stall":
        stall_at_step_four(out / "stalled")
    # As on a second machine, which cannot see the first one's run folder.
    own = out if os.environ["RANK"] == "0" else out / "elsewhere"
    train(data, own / "killed", "paper")
    for name in SETTINGS:
        train(data, own / name, name)
    print("timed ended at", train(data, own / "timed", "fast", steps=None, minutes=0.01, quiet=False).steps)
    assert not (out / "elsewhere").exists()
