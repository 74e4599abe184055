"""`Translator.translate` from end to end, with the generator run once on the whole canvas."""

from collections.abc import Mapping

from sketchsmith.deploy.graph import canvas
from sketchsmith.deploy.graph.builder import Value
from sketchsmith.deploy.graph.detail import enlarge_with_detail
from sketchsmith.deploy.graph.encoding import to_levels
from sketchsmith.deploy.graph.planes import Levels
from sketchsmith.deploy.graph.resampling import resize
from sketchsmith.inference.model_file import ModelInfo


def translate(levels: Levels, info: ModelInfo, scale: float | None, told: Mapping[str, Value]) -> Levels:
    """`told` has the generator's inputs that do not depend on the picture, with one tile as `noise`."""
    graph = levels.planes.graph
    small = resize(levels, canvas.working_size(levels.size, info, scale))
    output = canvas.unpad(_generate(small, info, told), small.size)
    size = canvas.scaled(levels.size, info.magnification)
    if not info.detail_gain or small.size == levels.size:
        return resize(output, size)
    planes = graph.branch(
        (small.size.height < levels.size.height) & (small.size.width < levels.size.width),
        lambda: resize(enlarge_with_detail(output, small, levels, info.detail_gain), size).planes,
        lambda: resize(output, size).planes,
    )
    return output._replace(planes=planes, size=size)


def _generate(small: Levels, info: ModelInfo, told: Mapping[str, Value]) -> Levels:
    graph, channels = small.planes.graph, info.input.width
    padded = canvas.pad(small, info.multiple, info.least_side)
    image = padded.for_network(channels).unsqueeze(0)
    if info.normalises:
        # There `translate` gives its tiles the statistics of a sample, which one pass would not match.
        reason = f"This model has norms, so it cannot work on over {info.untiled_pixels:,} pixels at once."
        image = graph.refuse(padded.size.height * padded.size.width > info.untiled_pixels, reason, image)
    inputs = dict(told) | {
        "image": image,
        "statistics": canvas.statistics(small, channels),
        "overview": canvas.overview(padded, channels),
    }
    if "noise" in told:
        inputs["noise"] = canvas.noise(told["noise"], padded.size)
    return to_levels(graph.run_network(inputs).squeeze(0), padded.size, info.output)
