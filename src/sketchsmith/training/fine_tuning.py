"""Starting a run from the weights of an earlier run or of model files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from sketchsmith.data.domains import DIRECTION_TO, OTHER, Domain
from sketchsmith.errors import SketchsmithError
from sketchsmith.inference.encoding import Encoding
from sketchsmith.inference.model_file import find_model
from sketchsmith.inference.translator import load
from sketchsmith.networks import GENERATORS
from sketchsmith.training.run import checkpoint
from sketchsmith.training.run.folder import RunFolder
from sketchsmith.training.trainer import Trainer


def inherited_config(init: Sequence[str]) -> dict[str, Any]:
    """What a run takes over from the model that it starts from, unless the user says otherwise."""
    if not init:
        return {}
    if len(init) > 2 or (len(init) == 2 and any(Path(path).is_dir() for path in init)):
        raise SketchsmithError("--init takes one run folder, or one model file for each direction.")
    info = load(init[0]).info
    architecture = GENERATORS[info.networks["generator"]]
    return {
        "preset": architecture.preset,
        "direction": info.direction if Path(init[0]).is_dir() else None,
        # An option that is newer than the model has the default that means what the model does.
        "networks": architecture.Options().model_dump() | info.networks,
        "data": {"size": info.size, "fit": info.fit},
    }


def inherited_encodings(
    init: Sequence[str], target: Domain, found: dict[Domain, Encoding]
) -> dict[Domain, Encoding]:
    """The weights mean what they do only in the model's own ranges and classes. The type may be another."""
    if not init:
        return found
    info = load(init[0]).info
    own = {OTHER[target]: info.input, target: info.output}
    return {
        domain: found[domain]
        if found[domain].is_plain and one.is_plain and found[domain].width == one.width
        else one
        for domain, one in own.items()
    }


def start_from_models(trainer: Trainer) -> list[str]:
    """Load the recipe's `init`: the first file is for the main direction. Returns what to tell the user."""
    init = [Path(path) for path in trainer.recipe.init]
    if not init:
        return []
    files = dict(zip(trainer.domains, init, strict=False))
    if init[0].is_dir():
        files = {
            domain: find_model(init[0], reverse=False).with_stem(DIRECTION_TO[domain])
            for domain in trainer.domains
        }
        files = {
            domain: file for domain, file in files.items() if file.is_file() or domain == trainer.domains[0]
        }
        _load_discriminators(RunFolder(init[0]).checkpoint, trainer)
    for domain, file in files.items():
        load(file)  # Refuses a missing, damaged or foreign file in plain words.
        stored = {
            one.name: torch.tensor(onnx.numpy_helper.to_array(one))
            for one in onnx.load(file).graph.initializer
        }
        if not _fits(trainer.generators[domain], stored):
            raise SketchsmithError(
                f"{file} does not fit this run's generator. Its network settings, its conditions and, "
                "for a U-Net, its size must be the same."
            )
        for group in (trainer.generators, trainer.eval_generators):
            group[domain].load_state_dict(stored, strict=False)
    return [
        f"{DIRECTION_TO[domain]} starts {f'from {files[domain]}' if domain in files else 'afresh'}."
        for domain in trainer.domains
    ]


def _fits(network: nn.Module, stored: dict[str, Tensor]) -> bool:
    wanted = network.state_dict()
    learned = [
        name for name in stored if name.endswith((".weight", ".bias")) and not name.startswith("backbone.")
    ]
    unused = [name for name in learned if name not in wanted]
    return not unused and all(
        name in stored and stored[name].shape == one.shape for name, one in wanted.items()
    )


def _load_discriminators(path: Path, trainer: Trainer) -> None:
    """They are optional: the run's models may have been copied without its checkpoint."""
    if path.is_file():
        checkpoint.read_state(path)
        for domain, discriminator in trainer.discriminators.items():
            if _fits(discriminator, stored := checkpoint.read_tensors(path, f"networks.d_{domain}.")):
                discriminator.load_state_dict(stored)
