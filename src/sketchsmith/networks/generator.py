"""What a generator architecture declares. No other code tests an architecture's name."""

from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import Field
from torch import Tensor, nn

from sketchsmith.inference.model_file import Rewrite
from sketchsmith.utils.validation import Schema

Width = Annotated[int, Field(ge=1, le=1024)]


class Channels(NamedTuple):
    inputs: int = 3
    outputs: int = 3
    conditions: int = 0


RGB = Channels()


class ResidualOptions(Schema):
    blocks: Annotated[int, Field(ge=1, le=32)] = 9
    """Residual blocks at the lowest resolution."""


class Generator(nn.Module):
    """Maps NCHW pictures in [-1, 1] to pictures of the same height and width."""

    Options: ClassVar[type[Schema]] = Schema
    """Its keys in `[networks]`."""
    preset: ClassVar[str] = "fast"
    """The preset that fine-tunes it."""
    tile: ClassVar[int] = 1408
    """The side of the largest piece to translate at once, which bounds the memory."""
    rewrite: ClassVar[Rewrite | None] = None
    """How its ONNX graph is made faster on a CPU."""

    cropwise: ClassVar[bool] = False
    """Whether it treats each crop alone, with no state or random numbers. Threads can then take one each."""
    own_channels: ClassVar[bool] = False
    """Whether grey is one channel to it, and each class has a channel. If not, both are given as colours."""

    multiple: int
    """Height and width must be multiples of this."""
    reach: int
    """The radius of its receptive field in pixels, norms apart."""
    normalises: bool = False
    """Whether it has norms over the whole picture."""
    mixes_batch: bool = False
    """Whether the pictures of a batch affect each other, as under batch norm."""
    extra_inputs: tuple[str, ...] = ()
    """The keywords that `forward` takes after the image. `Crops` holds the possible ones."""
    backbone: nn.Module | None
    """One that takes `features` is given its own backbone when it is exported."""
    encoder_widths: tuple[int, ...] = ()
    """The channels of what `encode` returns."""

    @classmethod
    def build(cls, options: Any, size: int, channels: Channels) -> Generator:
        raise NotImplementedError

    def encode(self, image: Tensor, **extra_inputs: Any) -> list[Tensor]:
        """The image, and the encoder's features at a few depths."""
        raise NotImplementedError

    def calibrate(self, image: Tensor, target: Tensor, **extra_inputs: Tensor) -> None:
        """Fit its buffers, which gradients do not reach, to a crop of each of many pictures."""

    def init_colour_map(self, gain: Tensor, offset: Tensor) -> None:
        """Begin as the map `gain * image + offset`, if the architecture has a path for that."""


def broadcast_to_image(values: Tensor, like: Tensor) -> Tensor:
    """(N, C) numbers as constant channels of the height and width of `like`."""
    return values[:, :, None, None].expand(-1, -1, like.shape[2], like.shape[3])
