"""Two real processes under torchrun."""

import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import torch
import torchrun_worker
from safetensors.torch import load_file

from sketchsmith.training.run import checkpoint

pytestmark = pytest.mark.usefixtures("no_export")


def launch(*arguments):
    script = Path(torchrun_worker.__file__)
    torchrun = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    command = [sys.executable, *torchrun, script, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def step_of(out):
    file = out / "checkpoint.safetensors"
    return checkpoint.read_state(file).step if file.exists() else 0


@pytest.fixture(scope="module")
def together(pairs, tmp_path_factory):
    """Every run of `torchrun_worker`, after one process was killed in the middle of the first."""
    out = tmp_path_factory.mktemp("team")
    job, deadline = launch(pairs, out, "stall"), time.monotonic() + 120
    while not (out / "stalled").exists():
        assert job.poll() is None and time.monotonic() < deadline, job.stdout.read()
        time.sleep(0.05)
    psutil.Process(int((out / "stalled").read_text())).kill()
    job.communicate(timeout=120)
    assert job.returncode != 0 and 0 < step_of(out / "killed") < torchrun_worker.STEPS
    job = launch(pairs, out, "finish")
    said, _ = job.communicate(timeout=240)
    assert job.returncode == 0, said
    return out, said


def test_after_one_process_is_killed_the_job_resumes_exactly(together):
    killed, unbroken = (
        load_file(together[0] / name / "checkpoint.safetensors") for name in ("killed", "paper")
    )
    assert [name for name in unbroken if not torch.equal(killed[name], unbroken[name])] == []


@pytest.mark.parametrize("name", ["paper", "fast"])
def test_two_processes_match_one_on_the_doubled_batch(together, pairs, tmp_path, name):
    torchrun_worker.train(pairs, tmp_path, name, batch_size=4)
    one, two = (load_file(out / "checkpoint.safetensors") for out in (tmp_path, together[0] / name))
    assert one.keys() == two.keys()
    for group in ("networks.g_ab", "networks.d_b", "optimizers.generators.0", "pools")[
        : 3 + (name == "paper")
    ]:
        alone, shared = (
            torch.cat([run[key].flatten() for key in one if key.startswith(group) and "step" not in key])
            for run in (one, two)
        )
        # Rounding tips a few ReLUs, which moves gradients by under 1%. Half a batch moves them by far more.
        assert (alone - shared).norm() < (3e-2 if "optimizers" in group else 1e-3) * alone.norm()
    alone, shared = (
        checkpoint.read_state(out / "checkpoint.safetensors") for out in (tmp_path, together[0] / name)
    )
    # The SSIM term is a small difference from 1, so its rounding is not relative to its size.
    assert shared.history[-1].losses == pytest.approx(alone.history[-1].losses, rel=1e-3, abs=1e-5)


def test_a_budget_in_minutes_ends_both_processes_at_one_step(together):
    out, said = together
    assert said.count(f"timed ended at {step_of(out / 'timed')}") == 2
    assert said.count("in 2 processes") == 1
