"""Pillow's bicubic resize, level for level.

ONNX's own Resize rounds differently, and a network turns one level of its input into several of its output.
"""

import numpy as np

from sketchsmith.deploy.graph.builder import Value
from sketchsmith.deploy.graph.planes import Levels, Size

# This many output rows share one window of input rows, which makes the work a few small matrix products.
_BLOCK = 16
# Pillow's weights for 8-bit pictures are whole numbers, of which this is 1.
_ONE = 2**22
_LOW_PART = 2**8


def resize(levels: Levels, size: Size) -> Levels:
    """As `images.resize`."""
    if levels.size == size:
        return levels
    branch, old = levels.planes.graph.branch, levels.size
    in_bytes = levels.white == 255 and levels.channels in (1, 3)

    def rows(planes: Value) -> Value:
        return _resample_rows(planes, old.height, size.height, in_bytes)

    def columns(planes: Value) -> Value:
        return _resample_rows(planes.transpose(0, 2, 1), old.width, size.width, in_bytes).transpose(0, 2, 1)

    # Each pass rounds, so their order matters. Pillow begins with the rows if it loses far more of them.
    lost_rows, lost_columns = old.height - size.height, old.width - size.width
    rows_first = lost_rows > (2 * lost_columns).at_least(0)
    first = branch(rows_first, lambda: rows(levels.planes), lambda: levels.planes)
    second = branch(abs(lost_columns) > 0, lambda: columns(first), lambda: first)
    third = branch((abs(lost_rows) > 0) & ~rows_first, lambda: rows(second), lambda: second)
    resized = levels._replace(planes=third, size=size)
    return resized if in_bytes else resized.rounded()


def _resample_rows(planes: Value, old: Value, new: Value, in_bytes: bool) -> Value:
    sources, weights = _windows(old, new)
    windows = planes.take(sources, 1)  # (channels, blocks, window, columns)
    if in_bytes:
        whole = (abs(weights) * _ONE + 0.5).floor() * weights.op("Sign")
        # The sums need 30 bits and float32 holds 24, so each weight is applied in two parts.
        high = (whole / _LOW_PART).round()
        upper, lower = (part.cast(np.float32) @ windows for part in (high, whole - high * _LOW_PART))
        total = upper + (lower * (1 / _LOW_PART)).floor()
        blocks = (total * (_LOW_PART / _ONE) + 0.5).floor().clip(0, 255)
    else:
        blocks = weights.cast(np.float32) @ windows
    return blocks.reshape(0, (new / _BLOCK).ceil() * _BLOCK, -1).slice(0, new, 1)


def _windows(old: Value, new: Value) -> tuple[Value, Value]:
    """The rows that each block reads, (blocks, window), and their weights, (blocks, _BLOCK, window)."""
    scale = old / new
    stretch = scale.at_least(1)
    firsts = new.range(_BLOCK).reshape(-1, 1, 1)
    centres = ((firsts + np.arange(_BLOCK)[:, None]).at_most(new - 1) + 0.5) * scale
    starts = (firsts * scale - 2 * stretch).floor().at_least(0)
    sources = starts + (_BLOCK * scale + 4 * stretch + 2).at_most(old).range()
    weights = _cubic(abs(sources - centres + 0.5) * (1 / stretch)) * (sources < old).cast(np.float64)
    return sources.at_most(old - 1).squeeze(1), weights / weights.reduce("Sum", 2)


def _cubic(x: Value) -> Value:
    """Keys's kernel (1981), with a = -0.5."""
    near, far = (1.5 * x - 2.5) * x * x + 1, (((x - 5) * x + 8) * x - 4) * -0.5
    return (x < 1).choose(near, (x < 2).choose(far, 0))
