"""The checkpoint: one safetensors file with everything that a run needs to go on."""

import json
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from sketchsmith.errors import SketchsmithError
from sketchsmith.kernels.optimizers import Optimizer
from sketchsmith.training.run.state import FORMAT_VERSION, TrainState
from sketchsmith.training.trainer import Trainer
from sketchsmith.utils.files import replacing
from sketchsmith.utils.validation import require_known_version, validate

_KEY = "sketchsmith"


def _modules(trainer: Trainer) -> nn.ModuleDict:
    averages = {domain: ema.generator for domain, ema in trainer.ema.items()}
    groups = {"networks": trainer.networks, "averages": averages, "best": trainer.best}
    return nn.ModuleDict({name: nn.ModuleDict(dict(group.items())) for name, group in groups.items()})  # type: ignore[attr-defined]


def _optimizers(trainer: Trainer) -> dict[str, Optimizer]:
    return {
        f"optimizers.{group}.{index}": optimizer
        for group, members in trainer.optimizers.items()
        for index, optimizer in enumerate(members)
    }


def save(path: Path, trainer: Trainer, train_state: TrainState) -> None:
    tensors = dict(_modules(trainer).state_dict())
    for prefix, optimizer in _optimizers(trainer).items():
        for parameter, state in enumerate(optimizer.state):
            tensors |= {f"{prefix}.{parameter}.{name}": value for name, value in state.items()}
    tensors |= {
        f"pools.{domain}": pool.kept for domain, pool in trainer.pools.items() if pool.kept is not None
    }
    tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as partial:
        try:
            save_file(tensors, partial, {_KEY: train_state.model_dump_json()})
        except SafetensorError as error:
            raise SketchsmithError(f"Cannot write {path}: {error}. The last checkpoint is intact.") from error


def read_tensors(path: Path, prefix: str) -> dict[str, Tensor]:
    """The tensors under `prefix`, such as "best.b.", by the rest of their names."""
    with safe_open(path, "pt") as file:
        names = file.keys()
        return {name.removeprefix(prefix): file.get_tensor(name) for name in names if name.startswith(prefix)}


def read_state(path: Path) -> TrainState:
    try:
        with safe_open(path, "pt") as file:
            values = json.loads(file.metadata()[_KEY])
        version = values["version"]
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise SketchsmithError(f"{path} is not a sketchsmith checkpoint, or is damaged.") from error
    require_known_version(version, FORMAT_VERSION, str(path))
    # Later versions only add keys, whose defaults mean what earlier runs did.
    return validate(TrainState, values | {"version": FORMAT_VERSION}, str(path))


def restore(path: Path, trainer: Trainer) -> None:
    tensors = load_file(path)
    modules = _modules(trainer)
    wanted = modules.state_dict()
    if any(name not in tensors or tensors[name].shape != wanted[name].shape for name in wanted):
        raise SketchsmithError(
            f"{path} holds a run with other conditions. Choose another --out for a new run."
        )
    modules.load_state_dict({name: tensors[name] for name in wanted})
    for prefix, optimizer in _optimizers(trainer).items():
        for key, value in tensors.items():
            if key.startswith(f"{prefix}."):
                index, name = key.removeprefix(f"{prefix}.").split(".")
                parameter = optimizer.parameters[int(index)]
                # Fused optimisers need their state laid out in memory as its parameter is.
                place = torch.empty_like(parameter) if name in optimizer.moments else parameter.new_empty(())
                optimizer.state[int(index)][name] = place.copy_(value)
    for domain, pool in trainer.pools.items():
        if f"pools.{domain}" in tensors:
            pool.restore(tensors[f"pools.{domain}"].to(trainer.device))
