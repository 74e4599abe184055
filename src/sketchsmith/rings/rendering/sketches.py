"""Line drawings of a design.

`flat` is solid black. `knot` leaves a gap where a strand passes behind another, and none where two
meet. `depth` also pales the wire with distance, and where its surface turns away.

A wire is drawn as a close row of beads, each stamped into a depth buffer in one array operation.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Picture
from sketchsmith.rings.design import Ring
from sketchsmith.rings.geometry.curves import Floats, ahead, behind, unit
from sketchsmith.rings.rendering.camera import FRONT, PIXELS, Camera, View
from sketchsmith.utils.validation import suggest

Style = Literal["flat", "knot", "depth"]
STYLES: tuple[Style, ...] = get_args(Style)

_PALER_AT_BACK = 0.42
_PALER_AT_EDGE = 0.36
_GAP = 0.36  # In radii of the wire.
_GAP_ONSET = 1.2  # The radii of depth between two wires at which a gap starts to open.
_GAP_TAPER = 4.0  # Pixels of depth for each pixel that it widens.
_RIM_SLOPE = 30.0
_SCALLOP = 0.15  # How far, in pixels, the outline may dip between beads.
_PAD_SPACING = 0.12  # Millimetres between the pad's beads, at the least.

_SUBPIXELS = 4
_STAMPED_AT_ONCE = 60_000  # Pixels. This many stay in the processor's cache.
# A buffer entry is a depth above a bead's index, so that the least entry names the nearest bead.
_INDEX_BITS = 15
_DEPTH_STEPS = 2**15
_EMPTY = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Pen:
    """How a hand departs from the true wire: `width` is a multiple of it, and `shake` a share of it."""

    width: float = 1.0
    shake: float = 0.0
    seed: int = 0


EXACT = Pen()


def sketch(
    ring: Ring, style: Style = "depth", *, view: View = FRONT, pixels: int = PIXELS, pen: Pen = EXACT
) -> Picture:
    """The design in ink on white, `pixels` square."""
    if style not in STYLES:
        raise SketchsmithError(f"Unknown style '{style}'. {suggest(style, STYLES)}")
    camera = Camera(ring, view, pixels)
    beads = _Beads(ring, camera, pen, has_depth=style != "flat")
    radius, solid_radius = beads.radius, beads.radius - 0.7

    def setback(distance: Floats) -> Floats:
        return _GAP_ONSET * radius + _GAP_TAPER * (distance - solid_radius)

    def surface(distance: Floats) -> Floats:
        bulge = np.sqrt(np.maximum(radius**2 - distance**2, 0))
        # The rim falls steeply away, so that a half-covered pixel goes to the bead that covers it most.
        rim = _GAP_ONSET * radius + _RIM_SLOPE * (distance - solid_radius)
        return np.where(distance < solid_radius, -bulge, rim)

    wires = beads.stamp(0, radius + 0.6, surface)
    inked = np.flatnonzero(wires != _EMPTY)
    nearest = wires[inked]
    bead, right, down = beads.locate(inked, nearest)
    squared = right * right + down * down
    ink = _saturate(radius + 0.5 - np.sqrt(squared))

    if style == "depth":
        depth = -np.sqrt(np.maximum(radius**2 - squared, 0))
        # Taking out the part along the wire turns the bead's normal into the tube's, which has no ripple.
        along_x, along_y, along_z = (axis.take(bead) for axis in beads.tangents)
        along = right * along_x + down * along_y + depth * along_z
        facing = (along * along_z - depth) / radius
        distance = _saturate(
            0.5 + beads.centres[2].take(bead) / (2 * ring.band.radius * camera.pixels_per_mm)
        )
        ink *= 1 - _PALER_AT_BACK * distance - _PALER_AT_EDGE * _saturate(1 - facing)

    if style != "flat":
        reach = radius + beads.gap
        gaps = beads.stamp(radius, reach + 0.6, setback)[inked]
        nearest = np.minimum(nearest, beads.keys.take(bead))  # A rim's true depth is its bead's.
        cut = np.flatnonzero(gaps < nearest)
        _, right, down = beads.locate(inked[cut], gaps[cut])
        clearance = ((nearest[cut] - gaps[cut]) >> _INDEX_BITS) / beads.steps_per_pixel / _GAP_TAPER
        ink[cut] *= 1 - _saturate(clearance) * _saturate(reach + 0.5 - np.hypot(right, down))

    page = np.full(beads.side**2, 255, np.uint8)
    page[inked] = 255.5 - 255 * ink
    frame = slice(beads.border, beads.border + pixels)
    return np.stack([page.reshape(beads.side, -1)[frame, frame]] * 3, axis=-1)


def _saturate(values: np.ndarray) -> np.ndarray:
    return values.clip(0, 1)


class _Beads:
    """The beads of all strands, in pixels, on a page with a border wide enough for those past the frame."""

    def __init__(self, ring: Ring, camera: Camera, pen: Pen, has_depth: bool) -> None:
        wire = ring.wire * camera.pixels_per_mm
        self.radius = max(pen.width * wire / 2, 0.6)
        self.gap = max(_GAP * wire / 2, 1.0)
        spacing = (8 * _SCALLOP * self.radius) ** 0.5 / camera.pixels_per_mm
        lines = [camera.project(line) for line in ring.centre_lines(min(spacing, 1.0))]
        if pad := ring.placed_pad():
            lines.append(camera.project(ring.band.wrap(pad.grid(max(spacing, _PAD_SPACING)))))
        if pen.shake:
            random = np.random.default_rng(pen.seed)
            for line in lines:
                line[:, :2] += pen.shake * wire * _tremor(random, len(line))
        self.tangents = unit(np.vstack([ahead(line) - behind(line) for line in lines])).T.astype(
            np.float32, "C"
        )
        centres = np.vstack(lines)
        overhang = np.abs(centres[:, :2] - camera.pixels / 2).max() - camera.pixels / 2
        self.border = max(int(overhang + self.radius + self.gap) + 4, 0)
        self.side = camera.pixels + 2 * self.border
        self.centres = np.add(centres, (self.border, self.border, 0)).T.astype(np.float32, "C")

        cells, phases = np.divmod((self.centres[:2] * _SUBPIXELS).astype(np.intp), _SUBPIXELS)
        self._cells = cells[1] * self.side + cells[0]
        self._phases = phases[1] * _SUBPIXELS + phases[0]
        self.steps_per_pixel = _DEPTH_STEPS / (4 * camera.pixels)
        self.keys = self._entries(centres[:, 2] * has_depth) + np.arange(len(centres), dtype=np.int32)

    def _entries(self, depths: Floats) -> NDArray[np.int32]:
        return (depths * self.steps_per_pixel).astype(np.int32) << _INDEX_BITS

    def stamp(self, inner: float, outer: float, depth_at: Callable[[Floats], Floats]) -> NDArray[np.int32]:
        """A flat depth buffer of each bead's pixels between two distances from its centre."""
        down, right = np.mgrid[-int(outer) - 1 : int(outer) + 2, -int(outer) - 1 : int(outer) + 2].reshape(
            2, -1
        )
        lead = 0.5 - (np.mgrid[:_SUBPIXELS, :_SUBPIXELS].reshape(2, -1, 1) + 0.5) / _SUBPIXELS
        distances = np.sqrt((down + lead[0]) ** 2 + (right + lead[1]) ** 2)
        used = ((distances >= inner) & (distances < outer)).any(axis=0)
        offsets = (down * self.side + right)[used]
        stamps = self._entries(depth_at(np.ascontiguousarray(distances[:, used])))

        buffer = np.full(self.side**2, _EMPTY, np.int32)
        batch = _STAMPED_AT_ONCE // len(offsets) + 1
        for start in range(0, len(self.keys), batch):
            part = slice(start, start + batch)
            entries = stamps[self._phases[part]]
            entries += self.keys[part, None]
            np.minimum.at(buffer, (self._cells[part, None] + offsets).ravel(), entries.ravel())
        return buffer

    def locate(self, cells: np.ndarray, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The bead that each buffer entry names, and how far right of it and below it the pixel lies."""
        bead = (entries & (2**_INDEX_BITS - 1)).astype(np.intp)
        rows = cells // self.side
        right = (cells - rows * self.side).astype(np.float32) + 0.5 - self.centres[0].take(bead)
        return bead, right, rows.astype(np.float32) + 0.5 - self.centres[1].take(bead)


def _tremor(random: np.random.Generator, count: int) -> Floats:
    """A smooth wobble in x and y that closes on itself, with a deviation of 1."""
    cycles = np.arange(3, 28)
    phases = np.linspace(0, 2 * np.pi, count, endpoint=False)[:, None, None] * cycles
    waves = (np.sin(phases + random.uniform(0, 2 * np.pi, (2, len(cycles)))) / cycles**0.7).sum(axis=2)
    return waves / waves.std(axis=0)
