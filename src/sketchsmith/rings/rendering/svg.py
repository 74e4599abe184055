"""A sketch as vector outlines, traced from the same drawing as the PNG so that the two cannot differ."""

import numpy as np
from manifold3d import CrossSection

from sketchsmith.rings.design import Ring
from sketchsmith.rings.rendering.camera import FRONT, PIXEL_RANGE, PIXELS, View, require_within
from sketchsmith.rings.rendering.sketches import Style, sketch

_TRACED_PIXELS = 1200
_TOLERANCE = 0.35
_DEPTH_BANDS = range(208, 0, -8)


def sketch_svg(ring: Ring, style: Style = "depth", *, view: View = FRONT, pixels: int = PIXELS) -> str:
    """An SVG document with a clear ground: one filled path, or for `depth` one for each shade."""
    from contourpy import contour_generator  # Only this format needs it.

    require_within("pixels", pixels, PIXEL_RANGE)
    greys = np.pad(sketch(ring, style, view=view, pixels=_TRACED_PIXELS)[..., 0], 1, constant_values=255)
    bands = [(level, level - 4) for level in _DEPTH_BANDS] if style == "depth" else [(128, 0)]
    centres = np.arange(len(greys)) - 0.5
    contours, paths = contour_generator(centres, centres, greys, line_type="Separate"), []
    for level, grey in bands:
        shape = CrossSection.even_odd(contours.lines(level - 0.5)).simplify(_TOLERANCE)
        loops = (" ".join(f"{x:.1f},{y:.1f}" for x, y in loop.tolist()) for loop in shape.to_polygons())
        steps = "".join(f"M{loop}Z" for loop in loops)
        if steps:
            paths.append(f'<path fill="#{f"{grey:02x}" * 3}" d="{steps}"/>\n')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{pixels}" height="{pixels}" '
        f'viewBox="0 0 {_TRACED_PIXELS} {_TRACED_PIXELS}" fill-rule="evenodd">\n{"".join(paths)}</svg>\n'
    )
