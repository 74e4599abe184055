"""Line drawings of a design.

`flat` is solid black. `knot` leaves a gap where a strand passes behind another, and none where two
meet. `depth` also pales the wire with distance, and where its surface turns away.
"""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Picture
from sketchsmith.rings.design import Ring
from sketchsmith.rings.geometry.curves import Floats
from sketchsmith.rings.rendering.beads import EMPTY, Beads, bead_spacing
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
_SCALLOP = 0.15  # Pixels.
_PAD_SPACING = 0.12  # Millimetres between the pad's beads, at the least.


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
    wire = ring.wire * camera.pixels_per_mm
    radius = max(pen.width * wire / 2, 0.6)
    solid_radius, reach = radius - 0.7, radius + max(_GAP * wire / 2, 1.0)
    beads = Beads(_centre_lines(ring, camera, radius, pen), pixels, reach, has_depth=style != "flat")

    def setback(distance: Floats) -> Floats:
        return _GAP_ONSET * radius + _GAP_TAPER * (distance - solid_radius)

    def surface(distance: Floats) -> Floats:
        bulge = np.sqrt(np.maximum(radius**2 - distance**2, 0))
        # The rim falls steeply away, so that a half-covered pixel goes to the bead that covers it most.
        rim = _GAP_ONSET * radius + _RIM_SLOPE * (distance - solid_radius)
        return np.where(distance < solid_radius, -bulge, rim)

    wires = beads.stamp(0, radius + 0.6, surface)
    inked = np.flatnonzero(wires != EMPTY)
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
        gaps = beads.stamp(radius, reach + 0.6, setback)[inked]
        nearest = np.minimum(nearest, beads.keys.take(bead))  # A rim's true depth is its bead's.
        cut = np.flatnonzero(gaps < nearest)
        _, right, down = beads.locate(inked[cut], gaps[cut])
        clearance = beads.depth(nearest[cut] - gaps[cut]) / _GAP_TAPER
        ink[cut] *= 1 - _saturate(clearance) * _saturate(reach + 0.5 - np.hypot(right, down))

    page = np.full(beads.side**2, 255, np.uint8)
    page[inked] = 255.5 - 255 * ink
    frame = slice(beads.border, beads.border + pixels)
    return np.stack([page.reshape(beads.side, -1)[frame, frame]] * 3, axis=-1)


def _saturate(values: np.ndarray) -> np.ndarray:
    return values.clip(0, 1)


def _centre_lines(ring: Ring, camera: Camera, radius: float, pen: Pen) -> list[Floats]:
    spacing = bead_spacing(radius, _SCALLOP) / camera.pixels_per_mm
    lines = [camera.project(line) for line in ring.centre_lines(min(spacing, 1.0))]
    if pad := ring.placed_pad():
        lines.append(camera.project(ring.band.wrap(pad.grid(max(spacing, _PAD_SPACING)))))
    if pen.shake:
        random = np.random.default_rng(pen.seed)
        for line in lines:
            line[:, :2] += pen.shake * ring.wire * camera.pixels_per_mm * _tremor(random, len(line))
    return lines


def _tremor(random: np.random.Generator, count: int) -> Floats:
    """A smooth wobble in x and y that closes on itself, with a deviation of 1."""
    cycles = np.arange(3, 28)
    phases = np.linspace(0, 2 * np.pi, count, endpoint=False)[:, None, None] * cycles
    waves = (np.sin(phases + random.uniform(0, 2 * np.pi, (2, len(cycles)))) / cycles**0.7).sum(axis=2)
    return waves / waves.std(axis=0)
