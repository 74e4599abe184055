"""The one camera that sketches and traced pictures share, so that they align to the pixel.

It is orthographic: a wire then looks the same wherever it lies in the frame, which suits a convolutional net.
"""

import math
from dataclasses import dataclass

import numpy as np

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings.design import Ring
from sketchsmith.rings.geometry.curves import Floats

PIXELS = 400
PIXEL_RANGE = (32, 2048)
TILT_RANGE = (15.0, 60.0)  # What the neural render knows. Sketches and the tracer take 0 to 90.
FILL = 0.84  # The share of the frame that the ring's bounding sphere takes.


@dataclass(frozen=True)
class View:
    """The ring is turned by `turn` degrees about its axis, and seen from `tilt` degrees above the table.

    `shift` moves it right and down, in frame widths. `upright` stands it on its back, and then it turns
    about the vertical.
    """

    turn: float = 0.0
    tilt: float = 30.0
    zoom: float = 1.0
    shift: tuple[float, float] = (0.0, 0.0)
    upright: bool = False

    def __post_init__(self) -> None:
        require_within("turn", self.turn, (-1e6, 1e6))
        require_within("tilt", self.tilt, (0, 90))
        require_within("zoom", self.zoom, (0.25, 1.15))
        for distance in self.shift:
            require_within("shift", distance, (-0.25, 0.25))


def require_within(name: str, value: float, bounds: tuple[float, float]) -> None:
    if not bounds[0] <= value <= bounds[1]:
        raise SketchsmithError(f"{name} must be from {bounds[0]:g} to {bounds[1]:g}, not {value}.")


FRONT = View()
VIEWS = {
    "angled": FRONT,
    "upright": View(turn=50, tilt=22, zoom=0.9, upright=True),
    "top": View(tilt=90, zoom=0.85),
    "side": View(tilt=0),
}


@dataclass(frozen=True)
class Pose:
    """How a ring stands on the table."""

    rotation: Floats
    offset: Floats

    def place(self, points: Floats) -> Floats:
        return points @ self.rotation + self.offset


LYING = Pose(np.eye(3), np.zeros(3))


class Camera:
    """Its framing depends only on the ring's measurements, so it holds still while the ring turns."""

    def __init__(self, ring: Ring, view: View, pixels: int) -> None:
        require_within("pixels", pixels, PIXEL_RANGE)
        turn, tilt = math.radians(-view.turn), math.radians(view.tilt)
        self.pixels = pixels
        self.right = np.array((math.cos(turn), math.sin(turn), 0))
        self.forward = np.array(
            (-math.sin(turn) * math.cos(tilt), math.cos(turn) * math.cos(tilt), -math.sin(tilt))
        )
        self.up = np.cross(self.right, self.forward)
        self.level_axes = np.array((self.right, np.cross((0, 0, 1), self.right), (0, 0, 1)))
        """To the camera's right, away from it along the table, and up."""
        self.ring_diameter = math.hypot(ring.bore + 2 * ring.wire, ring.height)
        self.width = self.ring_diameter / (FILL * view.zoom)
        self.pixels_per_mm = pixels / self.width
        self.sees_table = view.tilt >= 1
        self.pose, top = LYING, ring.height
        if view.upright:
            top = ring.bore + 2 * ring.wire
            front_up = np.array(((1.0, 0, 0), (0, 0, -1), (0, 1, 0)))
            self.pose = Pose(front_up, np.array((0, -ring.height / 2, top / 2)))
        # Aiming a little below the middle leaves room for the shadow.
        middle = np.array((0, 0, (0.5 if not self.sees_table else 0.47 if view.upright else 0.42) * top))
        self.target = middle + self.width * (view.shift[1] * self.up - view.shift[0] * self.right)

    def project(self, points: Floats) -> Floats:
        """A ring's points as (column, row, depth beyond the target), all in pixels, from the top left."""
        axes = np.column_stack((self.right, -self.up, self.forward)) * self.pixels_per_mm
        return (self.pose.place(points) - self.target) @ axes + (self.pixels / 2, self.pixels / 2, 0)

    def table_points(self, cells: int) -> Floats:
        """The place on the table seen at the centre of each cell of the frame, as (cells, cells, 2)."""
        offsets = ((np.arange(cells) + 0.5) / cells - 0.5) * self.width
        origins = self.target + offsets[:, None] * self.right - offsets[:, None, None] * self.up
        return (origins - origins[..., 2:] / self.forward[2] * self.forward)[..., :2]
