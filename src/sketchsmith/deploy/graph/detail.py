"""Carrying the input's fine detail into an output that was made smaller, as `inference.detail` does."""

from sketchsmith.deploy.graph.builder import Value
from sketchsmith.deploy.graph.canvas import with_edges_repeated
from sketchsmith.deploy.graph.planes import Levels, Size
from sketchsmith.deploy.graph.resampling import resize
from sketchsmith.inference.detail import LEAST_PRIOR, PRIOR_SHARE, WINDOW


def enlarge_with_detail(output: Levels, small: Levels, source: Levels, usual_gain: float) -> Levels:
    def box_mean(plane: Value, side: int) -> Value:
        padded = with_edges_repeated(plane, small.size, Size(*(one + (side - 1) for one in small.size)))
        return padded.unsqueeze(0).op("AveragePool", kernel_shape=[side, side]).squeeze(0)

    def enlarged(plane: Value) -> Value:
        return resize(Levels(plane, 1, small.size, None), source.size).planes

    guide, edited = (grey - box_mean(grey, 3) for grey in (_grey(small), _grey(output)))
    prior = PRIOR_SHARE * (guide * guide).reduce("Mean", 1, 2) + LEAST_PRIOR
    gain = (box_mean(guide * edited, WINDOW) + prior * usual_gain) / (box_mean(guide * guide, WINDOW) + prior)
    detail = (_grey(source) - enlarged(_grey(small))) * enlarged(gain) / _step(output)
    result = resize(output, source.size)
    return result.holding(result.planes + detail).rounded()


def _step(levels: Levels) -> float:
    return 2 / levels.white if levels.white else 1


def _grey(levels: Levels) -> Value:
    return levels.planes.reduce("Mean", 0) * _step(levels)
