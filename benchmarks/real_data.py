"""Train with default settings on the three real data sets, and score the results. Use an idle machine.

    python benchmarks/real_data.py DATA --work runs/real-data

DATA holds cuhk/, facades/ and rings/. Delete the work folder to measure again.
"""

import json
from pathlib import Path

import cyclopts
from processes import measure

import sketchsmith

# Training options, inputs, their half, targets, training targets, and their half.
TASKS = {
    "cuhk": ("--minutes 10", "testA", None, "testB", "trainB", None),
    "facades": ("--minutes 10 --direction BtoA", "val", "right", "val", "train", "left"),
    "rings": ("--minutes 5", "testA", None, "testB", "trainB", None),
}


def main(data: Path, /, *names: str, work: Path) -> None:
    for name in names or TASKS:
        options, inputs, input_half, targets, trained_on, half = TASKS[name]
        folder, run, outputs = data / name, work / name, work / f"{name}-outputs"
        cost = measure("train", folder, "--out", run, *options.split())
        sketchsmith.translate(run, folder / inputs, outputs, half=input_half)
        scores = sketchsmith.evaluate(outputs, folder / targets, half=half, mean_photo=folder / trained_on)
        print(json.dumps({name: cost | scores.means, "mean photo": scores.mean_photo}), flush=True)


if __name__ == "__main__":
    cyclopts.run(main)
