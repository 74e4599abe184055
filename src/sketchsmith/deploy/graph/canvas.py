"""Sizes, padding, and what a generator is told of the whole picture."""

import numpy as np

from sketchsmith.deploy.graph.builder import Value
from sketchsmith.deploy.graph.planes import Levels, Size
from sketchsmith.inference import variation
from sketchsmith.inference.canvas import NEAR_ENOUGH, QUANTILES, STATISTICS_BLOCK, STATISTICS_SIDE
from sketchsmith.inference.model_file import ModelInfo


def scaled(size: Size, factor: float | Value) -> Size:
    return size if factor == 1 else Size(*((side * factor).round().at_least(1) for side in size))


def working_size(own: Size, info: ModelInfo, scale: float | None) -> Size:
    """As `Translator._at_working_size`."""
    size = scaled(own, max(1, info.magnification))
    if scale is not None or info.fit == "none":
        return scaled(size, scale or 1)
    if info.fit == "square":
        return Size(*[own.height.graph.value(float(info.size))] * 2)
    factor = info.size / (size.height * size.width).op("Sqrt")
    near_enough = abs(factor - 1) < NEAR_ENOUGH
    sides = zip(size, scaled(size, factor), strict=True)
    return Size(*(near_enough.choose(old, new.at_most(info.size**2)) for old, new in sides))


def pad(levels: Levels, multiple: int, least: int = 1) -> Levels:
    size = Size(*((side.at_least(least) / multiple).ceil() * multiple for side in levels.size))
    return levels._replace(planes=with_edges_repeated(levels.planes, levels.size, size), size=size)


def with_edges_repeated(planes: Value, old: Size, new: Size) -> Value:
    # By indices, since OpenCV cannot pad with edges.
    for axis, before, after in zip((1, 2), old, new, strict=True):
        planes = planes.take((after.range() - _margin(before, after)).clip(0, before - 1), axis)
    return planes


def unpad(canvas: Levels, size: Size) -> Levels:
    planes = canvas.planes
    for axis, inner, outer in zip((1, 2), size, canvas.size, strict=True):
        start = _margin(inner, outer)
        planes = planes.slice(start, start + inner, axis)
    return canvas._replace(planes=planes, size=size)


def _margin(inner: Value, outer: Value) -> Value:
    return ((outer - inner) / 2).floor()


def statistics(levels: Levels, channels: int) -> Value:
    """As `canvas.statistics`."""
    height, width = levels.size
    block = height.at_most(width).at_most(STATISTICS_BLOCK)
    step = block * ((height * width).op("Sqrt") / (STATISTICS_SIDE * block)).round().at_least(1)
    cells = [(side - block + 1).range(step).unsqueeze(1) + block.range() for side in levels.size]
    count = ((height - block + 1) / step).ceil() * ((width - block + 1) / step).ceil()
    means = _cell_means(levels, *cells).for_network(channels).reshape(channels, -1)
    # OpenCV sorts only fewer values than there are, so one is added that comes last.
    ordered = means.op("Concat", np.full((channels, 1), 1e30), axis=1)
    ordered = ordered.op("TopK", count.graph.integers(count), axis=1, largest=0)
    places = (count - 1) * np.array(QUANTILES)
    # And OpenCV 4 cannot gather along a lone row.
    below, above = (ordered.transpose(1, 0).take(place, 0) for place in (places.floor(), places.ceil()))
    share = (places - places.floor()).cast(np.float32).unsqueeze(1)
    return (below + (above - below) * share).transpose(1, 0).reshape(1, -1)


def overview(canvas: Levels, channels: int) -> Value:
    """As `variation.overview`."""
    padded = pad(canvas, variation.OVERVIEW_CELLS)
    cells = [side.range().reshape(variation.OVERVIEW_CELLS, -1) for side in padded.size]
    return _cell_means(padded, *cells).for_network(channels).reshape(1, -1)


def noise(tile: Value, size: Size) -> Value:
    """As `variation.noise`."""
    for axis, side in zip((2, 3), size, strict=True):
        cells = (side / variation.NOISE_CELL).floor().range()
        tile = tile.take(cells - (cells / variation.NOISE_PERIOD).floor() * variation.NOISE_PERIOD, axis)
    return tile


def _cell_means(levels: Levels, rows: Value, columns: Value) -> Levels:
    """Each line of `rows` and of `columns` lists those of one cell."""
    strips = levels.planes.take(rows, 1).reduce("Mean", 2, keep=False)
    return levels.holding(strips.take(columns, 2).reduce("Mean", 3, keep=False))
