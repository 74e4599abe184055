"""The term that a user gives to `train` as `loss`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from sketchsmith.data.domains import Domain
from sketchsmith.errors import SketchsmithError
from sketchsmith.recipes.tables import flatten, merge
from sketchsmith.training.losses.term import TERMS, LossTerm

if TYPE_CHECKING:
    from sketchsmith.training.translations import Translations


@TERMS.register("custom")
class Absent(LossTerm):
    """It holds the name, so that the settings of a run with such a term can always be read."""

    needs_pairs = False

    def __init__(self, options: Any, domain: Domain) -> None:
        raise SketchsmithError("losses.custom is a term from Python. Give it to train, as loss=.")


def with_custom_weight(config: dict[str, Any], loss: object) -> dict[str, Any]:
    """The weight is 1, unless `config` gives one."""
    unset = loss is not None and "losses.custom" not in flatten(config)
    return merge(config, {"losses": {"custom": 1}}) if unset else config


@contextmanager
def custom_term(loss: Callable[..., Any] | None) -> Iterator[None]:
    """Within it, `loss` is the term `custom`."""
    before = TERMS["custom"]
    if isinstance(loss, type) and issubclass(loss, LossTerm):
        TERMS["custom"] = loss
    elif callable(loss) and not isinstance(loss, type):
        TERMS["custom"] = _comparing_with(loss)
    elif loss is not None:
        raise SketchsmithError("loss must be a function of the output and the target, or a LossTerm class.")
    try:
        yield
    finally:
        TERMS["custom"] = before


def _comparing_with(loss: Callable[..., Any]) -> type[LossTerm]:
    # A module stays out of the term's own layers: a pretrained one must not be trained or saved.
    class Custom(LossTerm):
        def forward(self, step: Translations) -> Tensor:
            output, wanted = (step.view(kind, self.domain).image.float() for kind in self.images)
            # The function was written for the pictures of the main direction, whose generator is first.
            if self.domain != next(iter(step.generators)):
                return output.sum() * 0
            if isinstance(loss, nn.Module):
                loss.to(output.device)
            with torch.autocast(output.device.type, enabled=False):
                value = loss(output, wanted)
            if not (isinstance(value, Tensor) and value.requires_grad):
                raise SketchsmithError(
                    "loss must return a tensor that torch computed from the output, with a gradient."
                )
            return value.mean()

    return Custom
