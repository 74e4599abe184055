import pytest
import torch
import toy
from safetensors.torch import load_file

import sketchsmith
from sketchsmith.recipes.options import METHODS, PRESETS
from sketchsmith.training.loop import Loop
from sketchsmith.training.run import checkpoint

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def losses_of(out):
    return checkpoint.read_state(out / "checkpoint.safetensors").history[-1].losses


@pytest.mark.parametrize("preset", PRESETS)
def test_a_run_moves_between_the_gpu_and_the_cpu(pairs, backbone, tmp_path, preset):
    settings = toy.small(preset, networks={"backbone": str(backbone)})
    for steps, device in ((20, "cuda"), (24, "cpu"), (40, "cuda")):
        run = sketchsmith.train(pairs, tmp_path, steps=steps, config=settings, device=device, quiet=True)
    assert run.steps == 40
    assert sketchsmith.load(run)(toy.pair(0)[0]).shape == (32, 32, 3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("preset", PRESETS)
def test_bfloat16_on_the_gpu_gives_the_losses_of_the_cpu(pairs, tmp_path, no_export, preset, method):
    for device in ("cpu", "cuda"):
        settings = toy.small(preset, method=method)
        sketchsmith.train(pairs, tmp_path / device, steps=2, config=settings, device=device, quiet=True)
    assert losses_of(tmp_path / "cuda") == pytest.approx(losses_of(tmp_path / "cpu"), rel=0.1, abs=0.02)


@pytest.mark.parametrize("preset", PRESETS)
def test_no_step_waits_for_the_gpu(pairs, backbone, tmp_path, monkeypatch, no_export, preset):
    step = Loop._step

    def strict(loop, progress):
        torch.cuda.set_sync_debug_mode("error" if loop.state.step >= 12 else "default")
        try:
            step(loop, progress)
        finally:
            torch.cuda.set_sync_debug_mode("default")

    monkeypatch.setattr(Loop, "_step", strict)
    settings = toy.small(preset, networks={"backbone": str(backbone)})
    assert (
        sketchsmith.train(pairs, tmp_path, steps=30, config=settings, device="cuda", quiet=True).steps == 30
    )


def test_compiled_graphs_train_as_eager_steps_do_and_resume(pairs, tmp_path, no_export):
    settings = toy.small("paper", method="csgan", step={"pool": 4})
    for name, compiled, steps in (("eager", False, 40), ("graphs", True, 40), ("graphs", True, 50)):
        options = {"steps": steps, "config": settings, "device": "cuda", "compile": compiled, "quiet": True}
        sketchsmith.train(pairs, tmp_path / name, **options)
        assert losses_of(tmp_path / name) == pytest.approx(losses_of(tmp_path / "eager"), rel=0.2)
    assert all(
        one.isfinite().all() for one in load_file(tmp_path / "graphs" / "checkpoint.safetensors").values()
    )
