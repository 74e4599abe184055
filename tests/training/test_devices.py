"""What other machines would meet, as far as a CPU can show it."""

import json
from contextlib import nullcontext
from importlib.metadata import version
from unittest.mock import Mock

import onnxruntime
import pytest
import torch
import toy
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import sketchsmith
from sketchsmith.data.layout import find_layout
from sketchsmith.errors import SketchsmithError
from sketchsmith.kernels.norms import ChannelsLastNorm
from sketchsmith.networks.backbone import load_backbone
from sketchsmith.networks.generator import RGB
from sketchsmith.recipes.options import METHODS, PRESETS
from sketchsmith.training import device_check, hardware
from sketchsmith.training.loader.dataset import load_dataset
from sketchsmith.training.loader.sampler import Sampler
from sketchsmith.training.plan import plan
from sketchsmith.training.recipe import resolve
from sketchsmith.training.trainer import Trainer

every_recipe = pytest.mark.parametrize(("preset", "method"), [(p, m) for p in PRESETS for m in METHODS])


@every_recipe
def test_every_recipe_trains_in_bfloat16(pairs, backbone, tmp_path, monkeypatch, no_export, preset, method):
    monkeypatch.setattr(hardware, "has_bfloat16", lambda device: True)
    step, dtypes = Trainer.step, []
    monkeypatch.setattr(Trainer, "step", lambda *call: dtypes.append(call[0].dtype) or step(*call))
    config = toy.small(
        preset, method=method, optimizer={"bfloat16": True}, networks={"backbone": str(backbone)}
    )
    sketchsmith.train(pairs, tmp_path, steps=2, config=config, device="cpu", quiet=True)
    assert dtypes == [torch.bfloat16] * 2


class Strict(TorchDispatchMode):
    """Refuses what CUDA would: tensors on two devices. And what MPS gets wrong: channels-last."""

    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        tensors = [one for one in tree_leaves((arguments, keywords)) if torch.is_tensor(one) and one.ndim]
        if operator is not torch.ops.aten.copy_.default:
            assert len({one.device for one in tensors}) <= 1, operator
        if "avg_pool" in str(operator) or "batch_norm" in str(operator):
            assert not any(
                one.ndim == 4 and one.stride(1) < one.stride(3) and one.shape[1] > 1 for one in tensors
            ), operator
        return operator(*arguments, **(keywords or {}))


@every_recipe
def test_no_tensor_of_a_step_strays_from_the_device(pairs, backbone, monkeypatch, preset, method):
    # The meta device has neither autocast nor fused optimisers.
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    device = torch.device("meta")
    monkeypatch.setattr("sketchsmith.kernels.optimizers.adamw", lambda *_, **__: None)
    config = toy.small(preset, method=method, networks={"backbone": str(backbone)})
    made = plan(find_layout(pairs), config, "Settings")
    dataset = load_dataset(made, device, print, quiet=True)
    trainer = Trainer(made.recipe, dataset.channels, load_backbone(str(backbone)), device)
    sampler = Sampler(dataset, made.recipe, trainer.generators["b"].multiple, device)
    with Strict():
        losses = trainer.step(sampler.batch(80_000), 0, 0.9)
    assert {loss.device for loss in losses.values()} == {device}


@pytest.mark.parametrize("method", ["csgan", "pix2pix"])
def test_the_trial_step_passes_other_rounding_and_catches_a_wrong_gradient(monkeypatch, method):
    recipe, measure = (
        resolve(toy.small("paper", method=method, networks={"width": 16})),
        device_check._losses_and_gradients,
    )

    def check(spoil):
        def on_either(*arguments):
            with pytest.MonkeyPatch.context() as patch:
                if arguments[-1].index is not None:
                    spoil(patch)
                return measure(*arguments)

        monkeypatch.setattr(device_check, "_losses_and_gradients", on_either)
        return device_check.check_device(recipe, {"a": RGB, "b": RGB}, None, torch.device("cpu", 0))

    assert 0 < check(lambda patch: patch.setattr("sketchsmith.training.trainer.accelerate", Mock())) < 0.03
    with pytest.raises(SketchsmithError, match=r"differ by .* in the gradients.*--device cpu"):
        check(lambda patch: patch.setattr(ChannelsLastNorm, "backward", lambda _, given: (given, None, None)))


@pytest.mark.skipif(torch.cuda.is_available(), reason="it stands in for a card that cannot run")
def test_a_card_that_launches_no_kernel_is_passed_over_with_advice(monkeypatch):
    ones = torch.ones

    def launch(*shape, device):
        if device.type == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available")
        return ones(*shape)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch, "ones", launch)
    assert hardware.choose_device(None).type == "cpu"
    with pytest.raises(SketchsmithError, match=r"no kernel image.*older than Turing"):
        hardware.choose_device("cuda")


@pytest.fixture
def idle_card(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda program: program)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.version, "cuda", None)
    for backend in (torch.cuda, torch.backends.mps):
        monkeypatch.setattr(backend, "is_available", lambda: False)


def test_training_beside_an_idle_card_says_so(command, pairs, tmp_path, idle_card, no_export):
    err = command("train", pairs, "--out", tmp_path, "--steps", 1, "--backbone", "none")[2]
    assert "Training on the CPU" in err and "built without CUDA" in err


def test_the_doctor_says_what_is_used_and_what_to_install(command, idle_card):
    status, out, _ = command("doctor", "--json")
    found = json.loads(out)
    assert (status, found["ok"], found["packages"]["torch"]) == (0, True, version("torch"))
    assert "on the CPU" in found["training"] and "pytorch.org" in found["advice"][0]
    assert "onnxruntime-gpu" in command("doctor")[1]


def test_float32_on_cuda_is_not_tf32(monkeypatch):
    for name in ("cuda.device", "random.fork_rng"):
        monkeypatch.setattr(f"torch.{name}", lambda *_: torch.no_grad())
    with hardware.prepared(torch.device("cuda")):
        assert not torch.backends.cudnn.allow_tf32 and not torch.backends.cuda.matmul.allow_tf32


@pytest.mark.skipif(
    "CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="CUDA would start"
)
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_translating_on_the_gpu_never_falls_back_to_the_cpu(run, monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "preload_dlls", Mock())
    with pytest.raises(SketchsmithError, match="could not start on the GPU"):
        sketchsmith.load(run, device="gpu")
    assert "does not start" in sketchsmith.doctor().translating
