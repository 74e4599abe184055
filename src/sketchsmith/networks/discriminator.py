"""What a discriminator architecture declares, and what it is given."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchsmith.utils.validation import Schema


class View:
    """A batch of pictures with the context channels that a discriminator sees beside it.

    Its backbone features are computed once, for whichever terms want them.
    """

    def __init__(
        self,
        image: Tensor,
        context: Tensor | None = None,
        backbone: Callable[[Tensor], list[Tensor]] | None = None,
    ) -> None:
        self.image, self.context, self.backbone = image, context, backbone
        self._features: list[Tensor] | None = None

    @property
    def features(self) -> list[Tensor]:
        # Not a cached_property, whose lock torch.compile cannot trace.
        if self._features is None:
            assert self.backbone is not None
            self._features = self.backbone(self.image)
        return self._features

    def with_context(self, features: Tensor) -> Tensor:
        if self.context is None:
            return features
        context, size = self.context, (features.shape[2], features.shape[3])
        if context.shape[2:] != size:
            context = functional.adaptive_avg_pool2d(context, size)
        return torch.cat([features, context.to(features.dtype)], 1)

    def in_context_of(self, other: View) -> View:
        view = View(self.image, other.context, self.backbone)
        view._features = self._features
        return view

    def detached(self) -> View:
        view = View(self.image.detach(), self.context, self.backbone)
        view._features = self._features and [level.detach() for level in self._features]
        return view


class Discriminator(nn.Module):
    """Maps a `View` to a list of score maps, which are high where the picture looks real."""

    Options: ClassVar[type[Schema]] = Schema
    """Its keys in `[networks]`."""
    needs_backbone: ClassVar[bool] = False
    cropwise: ClassVar[bool] = False
    """As for a generator."""
    without_backbone: ClassVar[str] = "lean"
    """What a preset uses in its place under `--backbone none`."""

    @classmethod
    def build(cls, options: Any, channels: int, context: int) -> Discriminator:
        return cls(channels, context)

    def calibrate(self, real: Iterable[View]) -> None:
        """Fit any buffers to some real pictures, before the first step."""
