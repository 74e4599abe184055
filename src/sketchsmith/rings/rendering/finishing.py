"""From a design's buffers to its picture: through the network, into any metal, and onto any ground."""

from typing import TYPE_CHECKING

import numpy as np

from sketchsmith.images import Picture, resize
from sketchsmith.inference.conditions import ConditionValues
from sketchsmith.rings.metals import REFLECTANCE, Colour
from sketchsmith.rings.rendering.backgrounds import Background
from sketchsmith.rings.rendering.buffers import CHANNELS, Buffers
from sketchsmith.rings.rendering.lighting import BACKDROP
from sketchsmith.rings.rendering.shading import DRAFT_LOOK

if TYPE_CHECKING:
    from sketchsmith.inference.translator import Translator

_GAMMA = 2.2
_MARGIN = 4  # Pixels round the metal that the network sees, beyond those that it paints.


def finish(
    buffers: Buffers,
    model: Translator,
    conditions: ConditionValues,
    reflectance: Colour,
    background: Background,
    pixels: int,
) -> Picture:
    painted = _dilated(buffers.is_metal, buffers.blend)
    rows, columns = (_span(painted.any(axis=axis), model.info.multiple) for axis in (1, 0))
    planes, cover = buffers.planes[:, rows, columns], buffers.planes[CHANNELS.index("cover")]
    gold = model.translate(np.moveaxis(planes, 0, -1), conditions).samples

    ground = buffers.table.copy() if background == "table" else buffers.shadow.ground("white")
    bare = np.array(BACKDROP if background == "table" else (255, 255, 255))
    # The network paints the table too, at the wire's edge. A fourth layer turns that into this ground.
    layers = np.empty((4, *gold.shape[:2]), np.float32)
    layers[:3] = np.moveaxis(gold, -1, 0)
    np.multiply(~cover[rows, columns], ground[1, rows, columns], out=layers[3], dtype=np.float32)
    mixer = _alloy_mixer(reflectance)
    mixer = np.column_stack((mixer, (bare - mixer @ BACKDROP) / (255 * bare[1]))).astype(np.float32)
    mixed = mixer @ layers.reshape(4, -1)
    mixed += 0.5
    mixed = mixed.clip(0, 255, out=mixed).astype(np.uint8)
    np.copyto(ground[:, rows, columns], mixed.reshape(3, *gold.shape[:2]), where=painted[rows, columns])

    picture = resize(np.stack(list(ground), axis=-1), pixels, pixels)
    if background != "transparent":
        return picture
    return _lifted(picture, resize(cover[..., None], pixels, pixels))


def _alloy_mixer(reflectance: Colour) -> np.ndarray:
    """From the picture in gold to the one in another metal.

    The studio is grey, so gold's red, green and blue are one scene at three reflectances. Light that is
    mirrored n times goes with the nth power, and so a parabola through them gives any other reflectance.
    """
    wanted, known = (
        np.vander(np.power(each, 1 / _GAMMA), 3) for each in (reflectance, REFLECTANCE[DRAFT_LOOK])
    )
    return wanted @ np.linalg.inv(known)


def _lifted(on_white: Picture, cover: np.ndarray) -> Picture:
    """As RGBA. A shadow or a blended joint beside the wires gets just the opacity that it needs."""
    darkness = (255 - on_white).astype(np.float32)
    alpha = np.maximum(darkness.max(axis=2, keepdims=True), cover)
    return np.rint(np.dstack((255 - 255 * darkness / np.maximum(alpha, 1), alpha))).astype(np.uint8)


def _dilated(mask: np.ndarray, reach: int) -> np.ndarray:
    for stride in (1, len(mask)):
        flat, grown = mask.ravel(), mask.flatten()
        for shift in range(stride, (reach + 1) * stride, stride):
            grown[shift:] |= flat[:-shift]
            grown[:-shift] |= flat[shift:]
        mask = grown.reshape(mask.shape)
    return mask


def _span(used: np.ndarray, multiple: int) -> slice:
    """It starts on the network's own grid, so that a turning ring does not flicker."""
    first, last = np.flatnonzero(used)[[0, -1]]
    return slice(
        max(first - _MARGIN, 0) // multiple * multiple, -(-(last + 1 + _MARGIN) // multiple) * multiple
    )
