"""Check and time the CUDA path. It stops itself after ten minutes.

python -m benchmarks.training.gpu
"""

import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

import sketchsmith
from benchmarks.samples import ring_pairs
from benchmarks.training.steps import product_rate, step_cost

CUDA = torch.device("cuda")
LIMIT_SECONDS = 595


def main() -> int:
    if not torch.cuda.is_available():
        sys.exit("This needs a CUDA GPU.")
    signal.alarm(LIMIT_SECONDS)
    print(torch.cuda.get_device_name(), "with torch", torch.__version__, flush=True)
    tests = Path(__file__).parents[2] / "tests" / "training" / "test_cuda.py"
    status = subprocess.call([sys.executable, "-m", "pytest", "-q", tests])
    rate, plain = product_rate(CUDA), step_cost("csgan", "plain", CUDA, 3)
    print(f"bfloat16 products: {rate / 1e12:.0f} TFLOP/s. Plain csgan step: {1000 * plain.seconds:.1f} ms.")
    for path in ("ours", "compiled"):
        cost = step_cost("csgan", path, CUDA, 3)
        print(
            f"{path}: {plain.seconds / cost.seconds:.2f}x, {cost.megabytes:.0f} MB against "
            f"{plain.megabytes:.0f} MB, {plain.operations / cost.seconds / rate:.0%} of the product rate",
            flush=True,
        )
    with tempfile.TemporaryDirectory() as scratch:
        data, started = ring_pairs(Path(scratch, "data"), 100), time.perf_counter()
        sketchsmith.train(
            data, Path(scratch, "run"), method="csgan", preset="paper", compile=True, quiet=True
        )
        print(f"200 epochs of csgan on 100 pairs, as CUHK has: {time.perf_counter() - started:.0f} s")
    return status


if __name__ == "__main__":
    sys.exit(main())
