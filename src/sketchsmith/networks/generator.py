"""What every generator has in common."""

from torch import Tensor, nn


class Generator(nn.Module):
    """Maps pictures (N, 3, H, W) in [-1, 1] to pictures of the same shape.

    `window` (N, 4) says which part of its canvas each picture is, and `conditions` (N, C) steers it.
    """

    multiple: int
    """Height and width must be multiples of this."""
    reach: int
    """How many pixels away the input can change the output, norms apart."""
    normalises: bool = False
    uses_window: bool = False

    def forward(
        self, image: Tensor, window: Tensor | None = None, conditions: Tensor | None = None
    ) -> Tensor:
        raise NotImplementedError

    def start_from_colours(self, gain: Tensor, offset: Tensor) -> None:
        """Begin as the map `gain * image + offset`, if the architecture has a path for that."""


def as_planes(values: Tensor, like: Tensor) -> Tensor:
    """(N, C) numbers as constant planes of the height and width of `like`."""
    return values[:, :, None, None].expand(-1, -1, like.shape[2], like.shape[3])
