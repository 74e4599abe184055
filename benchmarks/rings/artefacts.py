"""A measure for each fault that the ring study reports, taken against the traced picture, in grey levels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from sketchsmith import rings
from sketchsmith.images import Picture
from sketchsmith.rings.datasets import Shot
from sketchsmith.rings.geometry.curves import ahead, behind, unit
from sketchsmith.rings.rendering.camera import Camera

Place = tuple[int, int]


def luminance(picture: Picture) -> np.ndarray:
    return picture @ np.array((0.299, 0.587, 0.114), np.float32)


def peak(values: np.ndarray) -> Place:
    row, column = np.unravel_index(values.argmax(), values.shape)
    return int(row), int(column)


@dataclass(frozen=True)
class Crossing:
    """Where one wire passes well in front of another, with each one's direction in the picture."""

    place: Place
    radius: float
    front: np.ndarray
    back: np.ndarray

    def order_margin(self, picture: Picture) -> float:
        """From -1 to 1, and positive when the right wire is on top.

        A wire's reflections run along it, so the overlap changes least in the direction of the wire on top.
        """
        reach = int(self.radius) + 3
        row, column = self.place
        patch = luminance(picture[row - reach : row + reach + 1, column - reach : column + reach + 1])
        inside = np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1]) <= self.radius
        slopes = np.stack([ndimage.sobel(patch, axis)[inside] for axis in (1, 0)], axis=1)
        along_front, along_back = (float(np.sum((slopes @ each) ** 2)) for each in (self.front, self.back))
        return (along_back - along_front) / (along_back + along_front + 1e-9)


def find_crossings(shot: Shot, pixels: int) -> list[Crossing]:
    """Two wires at 25 degrees or more, at least two wires apart in depth, with no third in the way."""
    camera = Camera(shot.ring, shot.view, pixels)
    wire = shot.ring.wire * camera.pixels_per_mm
    lines = [camera.project(line) for line in shot.ring.centre_lines(0.05)]
    points, tangents = np.vstack(lines), unit(np.vstack([ahead(line) - behind(line) for line in lines]))
    directions = unit(tangents[:, :2])
    tree = KDTree(points[:, :2])
    crossings: list[Crossing] = []
    pairs = tree.query_pairs(0.7, output_type="ndarray")
    for pair in pairs[np.abs(np.diff(points[pairs, 2]))[:, 0] > 2 * wire]:
        front, back = sorted(pair, key=lambda index: points[index, 2])
        place = int(points[front, 1]), int(points[front, 0])
        nearby = points[tree.query_ball_point(points[front, :2], wire)]
        apart = np.linalg.norm(nearby[:, None] - points[pair], axis=2).min(axis=1)
        is_plain = (
            abs(directions[front] @ directions[back]) < np.cos(np.radians(25))
            and np.abs(tangents[pair, 2]).max() < 0.8  # Not seen end on.
            and apart.max() < 1.7 * wire
        )
        if is_plain and all(np.hypot(*np.subtract(place, each.place)) > wire for each in crossings):
            crossings.append(Crossing(place, 0.45 * wire, directions[front], directions[back]))
    return crossings


class Scene:
    """A traced picture, and where its ring, table and crossings are."""

    def __init__(self, shot: Shot, traced: Picture) -> None:
        self.shot, self.traced = shot, traced
        self.ring = rings.sketch(shot.ring, "flat", view=shot.view, pixels=len(traced))[..., 0] < 128
        (self.box,) = ndimage.find_objects(self.ring.astype(np.uint8))
        distances = ndimage.distance_transform_edt(~self.ring)
        self.table, self.surround = distances > 2, (distances > 2) & (distances <= 8)
        self.far_table = distances > 8

    @cached_property
    def crossings_found(self) -> list[Crossing]:
        return find_crossings(self.shot, len(self.traced))

    @cached_property
    def crossings(self) -> list[Crossing]:
        """Only those that the measure reads rightly in the traced picture are judged."""
        return [each for each in self.crossings_found if each.order_margin(self.traced) > 0]

    def error(self, picture: Picture) -> np.ndarray:
        return luminance(picture) - luminance(self.traced)


def local_detail(values: np.ndarray, mask: np.ndarray, sigma: float) -> np.ndarray:
    """What is left inside the mask after taking away the local mean, and so any error in tint or shadow."""
    weights = ndimage.gaussian_filter(mask.astype(np.float32), sigma)
    return (values - ndimage.gaussian_filter(values * mask, sigma) / np.maximum(weights, 1e-6)) * mask


def white_spots(scene: Scene, picture: Picture) -> tuple[float, Place]:
    """Near-white blobs of 9 pixels or more, 8 levels brighter than all the truth within 6 pixels.

    A streak on the wire is a highlight that has moved, not a spot, so on the wire only round blobs count.
    """
    grey = luminance(picture)
    spots = (grey >= 248) & (grey - ndimage.maximum_filter(luminance(scene.traced), 13) >= 8)
    labels, _ = ndimage.label(spots)
    areas = np.bincount(labels.ravel())
    areas[0] = 0
    for label in np.flatnonzero(areas >= 9):
        blob = labels == label
        narrow, long = np.linalg.eigvalsh(np.cov(np.nonzero(blob)))
        if scene.ring[blob].mean() > 0.5 and long > 2**2 * narrow:
            areas[label] = 0
    return float((areas >= 9).sum()), peak(areas[labels])


def halo(scene: Scene, picture: Picture) -> tuple[float, Place]:
    """The mean error 2 to 8 pixels outside the ring that the table further out does not share."""
    glow = np.abs(local_detail(scene.error(picture), scene.table, 8)) * scene.surround
    return float(glow[scene.surround].mean()), peak(ndimage.uniform_filter(glow, 31))


def checkerboard(scene: Scene, picture: Picture) -> tuple[float, Place]:
    """Peak to peak, the part of the table's error that repeats every 2, 4 or 8 pixels."""
    detail = local_detail(scene.error(picture), scene.far_table, 4)
    rows, columns = np.nonzero(scene.far_table)
    phases = rows % 8 * 8 + columns % 8
    pattern = np.bincount(phases, detail[rows, columns]) / np.bincount(phases)
    return float(np.ptp(pattern)), peak(ndimage.uniform_filter(np.abs(detail), 31))


def hatching(scene: Scene, picture: Picture) -> tuple[float, Place]:
    """The root mean square of the error's fine detail, on metal that is smooth in the traced picture."""
    bends = np.abs(ndimage.gaussian_laplace(luminance(scene.traced), 1))
    smooth = scene.ring & (ndimage.maximum_filter(bends, 5) < 2)
    detail = local_detail(scene.error(picture), smooth, 2)
    return float(np.sqrt(np.mean(detail[smooth] ** 2))), peak(ndimage.uniform_filter(detail**2, 31))


def fine_grid(scene: Scene, picture: Picture) -> float:
    """On the metal, the strength of what locally repeats every 2 pixels: across, down or both."""
    grey = luminance(picture[scene.box])
    rows, columns = ((-1) ** each for each in np.indices(grey.shape))
    waves = [ndimage.gaussian_filter(grey * signs, 2.5) for signs in (rows, columns, rows * columns)]
    return float(np.sqrt(np.square(waves).sum(axis=0)[scene.ring[scene.box]].mean()))


def flicker(scene: Scene, frames: list[Picture]) -> tuple[float, float]:
    """How far the middle of three frames is from the mean of its neighbours, on the ring and on the table."""
    before, during, after = map(luminance, frames)
    jumps = np.abs(during - (before + after) / 2)
    return float(jumps[scene.ring].mean()), float(jumps[scene.far_table].mean())


MEASURES = {"white_spots": white_spots, "halo": halo, "checkerboard": checkerboard}
