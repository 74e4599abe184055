"""From stored values to levels and back, as `inference.encoding.Encoding` does."""

import numpy as np

from sketchsmith.deploy.graph.builder import Value
from sketchsmith.deploy.graph.planes import Levels, Size
from sketchsmith.inference.encoding import LUMA, Encoding

UNKNOWN_CLASS = "The picture holds a class that the model does not know."


def encode(samples: Value, channels: int, size: Size, encoding: Encoding, strict: bool) -> Levels:
    """`samples` have the encoding's own channels, or colour where it has grey."""
    if encoding.classes:
        indices = _class_indices(samples.cast(np.float32), channels, encoding, strict)
        return Levels(look_up(indices, encoding.codes), encoding.width, size, 255)
    if channels > encoding.channels and (encoding.low or not encoding.grey_as_rgb or channels == 4):
        samples, channels = _as_grey(samples.cast(np.float32), channels), encoding.channels
    if not encoding.low:
        return Levels(samples.cast(np.float32), channels, size, 2**encoding.bits - 1)
    low, high = _ends(encoding)
    precise = np.float64 if samples.dtype.itemsize > 4 or samples.dtype in ("i4", "u4") else np.float32
    planes = (samples.cast(precise) - (low + high) / 2) * (2 / (high - low))
    return Levels(planes.cast(np.float32), channels, size, None)


def to_levels(output: Value, size: Size, encoding: Encoding) -> Levels:
    """From a network's output, without the batch."""
    channels = encoding.width if encoding.classes else encoding.channels
    planes = output if channels == encoding.width else output.reduce("Mean", 0)
    if encoding.low and not encoding.classes:
        return Levels(planes, channels, size, None)
    white = 255 if encoding.classes else 2**encoding.bits - 1
    return Levels((planes * (white / 2) + (white / 2 + 0.5)).clip(0, white).floor(), channels, size, white)


def decode(levels: Levels, encoding: Encoding, as_float: bool) -> Value:
    """The stored values, in their own type or as float32."""
    dtype = np.dtype(np.float32 if as_float else encoding.dtype)
    if encoding.classes:
        return look_up(nearest(levels.planes, encoding.codes), np.array(encoding.classes), dtype)
    if not encoding.low:
        return levels.planes.cast(dtype)
    low, high = _ends(encoding)
    planes = levels.planes.cast(np.float64 if encoding.bits > 16 and not as_float else np.float32)
    planes = planes * ((high - low) / 2) + (low + high) / 2
    if np.issubdtype(encoding.dtype, np.integer):
        limits = np.iinfo(encoding.dtype)
        planes = planes.round().clip(limits.min, limits.max)
    return planes.cast(dtype)


def look_up(indices: Value, table: np.ndarray, dtype: np.typing.DTypeLike = np.float32) -> Value:
    """The planes that hold, for each pixel, its row of `table`."""
    return indices.graph.value(table, dtype).take(indices, 0).transpose(2, 0, 1)


def nearest(planes: Value, table: np.ndarray) -> Value:
    """As `images.arrays.nearest`."""
    rows = table.astype(float)
    if rows.shape[1] == 1:  # Squares of large class numbers would not fit in float32.
        nearness = abs(planes - rows[..., None]) * -1
    else:
        nearness = (
            planes.unsqueeze(0)
            .op("Conv", rows[..., None, None], -np.square(rows).sum(1) / 2, kernel_shape=[1, 1])
            .squeeze(0)
        )
    return nearness.op("ArgMax", dtype=np.int64, axis=0, keepdims=0)


def _class_indices(planes: Value, channels: int, encoding: Encoding, strict: bool) -> Value:
    classes = np.array(encoding.classes)
    if channels > encoding.channels:
        grey = planes.slice(0, 1, 0)
        return _differ(planes, grey).choose(nearest(planes, encoding.colours), nearest(grey, classes))
    indices = nearest(planes, classes)
    if strict and encoding.has_class_numbers:
        return planes.graph.refuse(_differ(planes, look_up(indices, classes)), UNKNOWN_CLASS, indices)
    return indices


def _differ(first: Value, second: Value) -> Value:
    return abs(first - second).reduce("Max", 0, 1, 2, keep=False) > 0


def _as_grey(planes: Value, channels: int) -> Value:
    grey = (planes.slice(0, 3, 0) * LUMA[:, None, None]).reduce("Sum", 0).round()
    return grey if channels == 3 else grey.op("Concat", planes.slice(3, 4, 0), axis=0)


def _ends(encoding: Encoding) -> tuple[np.ndarray, np.ndarray]:
    return np.reshape(encoding.low, (-1, 1, 1)), np.reshape(encoding.high, (-1, 1, 1))
