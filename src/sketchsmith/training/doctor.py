"""What is installed, what will be used and why, and what to install for hardware that lies idle."""

import platform
import shutil
from dataclasses import asdict, dataclass, field
from importlib.metadata import distributions
from typing import Any

from sketchsmith.errors import EXTRA_MODULES, SketchsmithError, has_extra, install_advice
from sketchsmith.inference.session import GPU_ADVICE, gpus_for, starts_on_gpu
from sketchsmith.utils.memory import collection_paused
from sketchsmith.utils.parallel import core_count

_PACKAGES = ("sketchsmith", "numpy", "pillow", "onnxruntime", "onnxruntime-gpu", "torch", "mitsuba", "av")


@dataclass
class Diagnosis:
    system: str
    packages: dict[str, str]
    extras: dict[str, bool]
    training: str = "not installed"
    check: str = "not run"
    """How a small training step on that device compared with the CPU's."""
    translating: str = "on the CPU"
    advice: list[str] = field(default_factory=list)
    ok: bool = True
    """False if the device that training would use gives wrong results."""

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def as_text(self) -> str:
        rows = {
            "System": self.system,
            "Packages": ", ".join(f"{name} {version}" for name, version in self.packages.items()),
            "Extras": ", ".join(name for name, found in self.extras.items() if found) or "none",
            "Not installed": ", ".join(name for name, found in self.extras.items() if not found),
            "Training": self.training,
            "Trial step": self.check,
            "Translating": self.translating,
        }
        lines = [f"{title + ':':<15}{text}" for title, text in rows.items() if text]
        return "\n".join([*lines, *(f"\n{line}" for line in self.advice)])


def doctor() -> Diagnosis:
    """Look at this machine and this installation. Nothing is downloaded or changed."""
    installed = {(one.name or "").lower().replace("_", "-"): one for one in distributions()}
    diagnosis = Diagnosis(
        f"{platform.platform(terse=True)}, {platform.machine()}, {core_count()} cores, "
        f"Python {platform.python_version()}",
        {name: installed[name].version for name in _PACKAGES if name in installed},
        {extra: has_extra(extra) for extra in EXTRA_MODULES},
    )
    if diagnosis.extras["train"]:
        _examine_training(diagnosis)
    else:
        diagnosis.advice.append(f"Training needs the 'train' extra. {install_advice('train')}")
    _examine_translating(diagnosis)
    return diagnosis


def _examine_training(diagnosis: Diagnosis) -> None:
    with collection_paused():
        import torch

    from sketchsmith.networks.generator import RGB
    from sketchsmith.training import hardware
    from sketchsmith.training.device_check import check_device
    from sketchsmith.training.recipe import resolve

    device = hardware.choose_device(None)
    where = {"cpu": "the CPU, since PyTorch has no GPU to use", "mps": "the Apple GPU, through MPS"}.get(
        device.type
    ) or f"{torch.cuda.get_device_name(device)}, through CUDA"
    precision = "bfloat16" if hardware.has_bfloat16(device) else "float32"
    diagnosis.training = f"in {precision} on {where}"
    diagnosis.advice += filter(None, [hardware.idle_gpu_advice()])
    # Between them, these use every kind of layer.
    configs: list[dict] = [
        {"networks": {"backbone": "none"}},
        {"preset": "paper", "method": "pix2pix", "networks": {"width": 8}},
    ]
    try:
        with hardware.prepared(device):
            worst = max(check_device(resolve(one), {"a": RGB, "b": RGB}, None, device) for one in configs)
        diagnosis.check = "it runs" if device.type == "cpu" else f"agrees with the CPU to {worst:.2%}"
    except SketchsmithError as error:
        diagnosis.check, diagnosis.ok = "failed", False
        diagnosis.advice.append(str(error))


def _examine_translating(diagnosis: Diagnosis) -> None:
    providers = gpus_for(None)
    if providers and starts_on_gpu():
        diagnosis.translating = f"on the GPU, through {providers[0]}"
        return
    reason = "ONNX Runtime's GPU provider does not start" if providers else "ONNX Runtime has no GPU provider"
    diagnosis.translating = f"on the CPU, since {reason}"
    if providers or shutil.which("nvidia-smi"):
        diagnosis.advice.append(f"Translating could use the GPU. {GPU_ADVICE}")
