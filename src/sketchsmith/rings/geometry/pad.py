"""The flat pad inside the back of a ring, for the hallmark and a line of laser engraving."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sketchsmith.rings.geometry.curves import BACK, Band, Floats, ahead
from sketchsmith.rings.options import OutOfRange

# All in millimetres, on the bore.
PAD_HEIGHT = 2.5
LETTER_HEIGHT = 1.2
_MIN_LENGTH = 10.0
_CORNER = 0.3
_HALLMARK_LENGTH = 4.0
_LETTER_WIDTH = 0.75
_MAX_SHARE = 1 / 3  # Of the circumference. A laser cannot reach further round in one pass.
_JOINERS = "\u200c\u200d"


@dataclass(frozen=True)
class Pad:
    """The flat face: `length` round the bore, PAD_HEIGHT along the finger, and centred at height `middle`.

    The pad is as thick as the wire, and its edges are rounded as if a wire ran round that face.
    """

    band: Band
    length: float
    middle: float

    @property
    def centre(self) -> Floats:
        """On the unrolled band."""
        return np.array((math.radians(BACK) * self.band.radius, self.middle))

    @property
    def half_size(self) -> Floats:
        """On the unrolled band."""
        return np.array((self.length * self.band.radius / self.band.bore, PAD_HEIGHT / 2))

    def depth(self, plan: Floats) -> Floats:
        """How far inside the face each point of the unrolled band lies. It is negative outside."""
        beyond = np.abs(plan - self.centre) - self.half_size + _CORNER
        return _CORNER - np.linalg.norm(np.maximum(beyond, 0), axis=1) - np.minimum(beyond.max(axis=1), 0)

    def grid(self, step: float) -> Floats:
        """Points of the unrolled band over the face, at most `step` apart."""
        axes = [np.linspace(-half, half, math.ceil(2 * half / step) + 1) for half in self.half_size]
        points = self.centre + np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
        return points[self.depth(points) > -1e-9]

    def outline(self, step: float) -> Floats:
        """The face's edge on the unrolled band, as a loop of points at most `step` apart."""
        angles = np.linspace(0, np.pi / 2, 19) + np.arange(4)[:, None] * np.pi / 2
        centres = (self.half_size - _CORNER) * ((1, 1), (-1, 1), (-1, -1), (1, -1))
        arcs = centres[:, None] + _CORNER * np.stack((np.cos(angles), np.sin(angles)), axis=-1)
        pieces = []
        for arc, following in zip(arcs, ahead(arcs), strict=True):
            steps = math.ceil(math.dist(arc[-1], following[0]) / step)
            pieces += [arc, np.linspace(arc[-1], following[0], steps + 1)[1:-1]]
        return self.centre + np.vstack(pieces)


def engraving_room(bore: float) -> int:
    """How many letters fit beside the hallmark. An East Asian character counts as two."""
    return int((_MAX_SHARE * math.pi * bore - _HALLMARK_LENGTH) / _LETTER_WIDTH)


def _letters(text: str) -> int:
    spacing = (letter for letter in text if unicodedata.category(letter) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in spacing)


def require_room(band: Band, engraving: str) -> None:
    if band.height < band.wire + PAD_HEIGHT - 1e-9:
        raise OutOfRange(
            f"A pad needs a height of {band.wire + PAD_HEIGHT:g} mm or more with a {band.wire:g} mm wire."
        )
    if not all(letter.isprintable() or letter in _JOINERS for letter in engraving):
        raise OutOfRange("An engraving is one line of letters, digits and signs.")
    if _letters(engraving) > engraving_room(band.bore):
        raise OutOfRange(
            f"The engraving takes the space of {_letters(engraving)} letters, "
            f"and a ring of this size has room for {engraving_room(band.bore)}."
        )


def place_pad(band: Band, strands: Sequence[Floats], engraving: str) -> Pad:
    """A pad long enough for the text, as near the middle as it can be while a strand runs well into it."""
    length = max(_MIN_LENGTH, _HALLMARK_LENGTH + _LETTER_WIDTH * _letters(engraving))
    angles = BACK + np.linspace(-1, 1, 41) * math.degrees(length / band.bore)
    heights = np.array([band.heights(strand, angles) for strand in strands])
    play = max(band.height - band.wire - PAD_HEIGHT, 0) / 2
    middles = band.height / 2 + play * np.array(sorted(np.linspace(-1, 1, 41), key=abs))
    inside = np.abs(heights - middles[:, None, None]) <= PAD_HEIGHT / 2 + 1e-3
    held = np.minimum(inside.any(axis=1).mean(axis=1), 0.3)
    return Pad(band, length, float(middles[held.argmax()]))
