"""Finding strands that can be cast: for a new ring, for other settings, or for a variation."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.random import Generator

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings.geometry import generator
from sketchsmith.rings.geometry.curves import Band, Floats, Span, span_of, stretched
from sketchsmith.rings.geometry.flaws import clutter, find_flaws, outline
from sketchsmith.rings.geometry.patterns import SHAPE_SIZE, becoming_repeats, pattern_strands
from sketchsmith.rings.geometry.strength import strength
from sketchsmith.rings.options import PatternName
from sketchsmith.rings.shop import Limits

_REDRAWS = 6
_COMPARED = 3
_ACCENTS = (1.0, 0.7, 0.35, 0.0)


class TooWeak(SketchsmithError):
    """The strands could be cast, but the ring would bend in wear. A thicker wire mends it."""


@dataclass(frozen=True)
class Weave:
    """A ring's strands, and the pattern that they follow."""

    strands: Sequence[Floats]
    locked: tuple[int, ...] = ()
    pattern: PatternName = "random"
    repeats: int | None = None
    shape: tuple[float, ...] = ()

    @property
    def free(self) -> list[int]:
        return [index for index in range(len(self.strands)) if index not in self.locked]


def random_weaves(random: Generator, band: Band, kept: Weave, count: int, points: int) -> Iterator[Weave]:
    """`kept`, with new strands up to `count`, and in place of any that are empty."""
    for _ in range(_REDRAWS):
        strands = [*kept.strands, *[np.empty(0)] * (count - len(kept.strands))]
        for index, strand in enumerate(strands):
            if not len(strand):
                others = [other for other in strands if len(other)]
                strands[index] = generator.new_strand(random, band, points, others)
        yield Weave(strands, kept.locked)


def new_weaves(random: Generator, band: Band, count: int, points: int) -> Iterator[Weave]:
    """Random rings, with the least cluttered of the first few at the front."""
    weaves = random_weaves(random, band, Weave([]), count, points)
    yield from sorted(islice(weaves, _COMPARED), key=lambda weave: clutter(band, weave.strands))
    yield from weaves


def varied_weaves(
    random: Generator, band: Band, weave: Weave, amount: float, repeats_range: Span
) -> Iterator[Weave]:
    for _ in range(_REDRAWS):
        if weave.pattern == "random":
            strands = [
                old if index in weave.locked else generator.varied_strand(random, band, old, amount)
                for index, old in enumerate(weave.strands)
            ]
            yield replace(weave, strands=strands)
        elif amount == 0:
            yield weave
        else:
            shape = (1 - amount) * np.array(weave.shape) + amount * random.random(SHAPE_SIZE)
            redrawn = replace(weave, shape=tuple(shape.round(3).tolist()))
            if random.random() < amount and not weave.locked:
                repeats = np.clip((weave.repeats or 0) + random.choice((-1, 1)), *repeats_range)
                yield from eased_weaves(band, replace(redrawn, repeats=int(repeats)), len(weave.strands))
            yield from eased_weaves(band, redrawn, len(weave.strands))


def round_locks(weave: Weave, count: int, pattern: PatternName, repeats: int | None) -> Weave:
    """The start of another pattern. Locked strands take its last places, since the first ones define it."""
    locked = [weave.strands[index] for index in weave.locked]
    blanks = [np.empty(0)] * (count - len(locked))
    return Weave(blanks + locked, tuple(range(len(blanks), count)), pattern, repeats)


def patterned_weaves(
    random: Generator, band: Band, kept: Weave, count: int, repeats_range: Span
) -> Iterator[Weave]:
    """New shapes of `kept`'s pattern round its locked strands, the least cluttered first."""
    repeats = kept.repeats or int(
        np.clip(becoming_repeats(kept.pattern, band, random.random()), *repeats_range)
    )
    shapes = [tuple(random.random(SHAPE_SIZE).round(3).tolist()) for _ in range(_REDRAWS)]
    drafts = [replace(kept, repeats=repeats, shape=shape) for shape in shapes]
    if kept.pattern in ("repeat", "mirror"):  # The others are tidy in every shape.
        drafts[:_COMPARED] = sorted(
            drafts[:_COMPARED], key=lambda draft: clutter(band, _woven(band, draft, count).strands)
        )
    for draft in drafts:
        yield from eased_weaves(band, draft, count, fewest=kept.repeats or int(repeats_range[0]))


def eased_weaves(band: Band, weave: Weave, count: int, fewest: int | None = None) -> Iterator[Weave]:
    """`weave`'s pattern with ever gentler bends: plainer waves first, then repeats down to `fewest`."""
    assert weave.repeats is not None
    for repeats in range(weave.repeats, min(fewest or weave.repeats, weave.repeats) - 1, -1):
        for accent in _ACCENTS:
            yield _woven(band, replace(weave, repeats=repeats), count, accent)


def _woven(band: Band, weave: Weave, count: int, accent: float = 1.0) -> Weave:
    assert weave.repeats is not None
    strands = pattern_strands(weave.pattern, band, count, weave.repeats, np.array(weave.shape), accent)
    strands = spanning(band, strands)
    for index in weave.locked:
        strands[index] = weave.strands[index]
    return replace(weave, strands=strands)


def extent(band: Band, strands: Iterable[Floats]) -> tuple[float, float]:
    """The lowest and the highest level that any strand reaches."""
    lows, highs = zip(*(span_of(band, strand) for strand in strands), strict=True)
    return min(lows), max(highs)


def spanning(band: Band, strands: Sequence[Floats]) -> list[Floats]:
    """The strands, stretched together until they reach both edges of the band."""
    low, high = extent(band, strands)
    if high - low < 0.02 or max(abs(low), abs(high - 1)) < 5e-4:
        return list(strands)
    return [((strand - (0, low)) / (1, high - low)).round(4) for strand in strands]


def reaching_edges(band: Band, weave: Weave) -> Weave:
    """Where no strand reaches an edge of the band, the nearest free one is stretched to it."""
    strands = list(weave.strands)
    for edge in (0, 1):
        if weave.free and abs(extent(band, strands)[edge] - edge) > 1e-3:
            index = min(weave.free, key=lambda index: abs(span_of(band, strands[index])[edge] - edge))
            low, high = span_of(band, strands[index])
            strands[index] = stretched(band, strands[index], (low, 1) if edge else (0, high))
    return replace(weave, strands=strands)


def first_castable(
    weaves: Iterable[Weave], random: Generator, band: Band, limits: Limits, *, tidy: bool
) -> Weave:
    """The first that is sound, or an error that says which setting stands in the way.

    Random strands are nudged until they are. With `tidy`, also until no opening needs filling.
    """
    weak = 0.0
    for weave in weaves:
        if weave.pattern == "random":
            strands = generator.repaired(random, band, weave.strands, weave.free, limits, tidy=tidy)
            weave = replace(weave, strands=strands)
        flaws = find_flaws(band, [outline(band, strand) for strand in weave.strands], limits)
        if not flaws:
            found = strength(band, weave.strands).least
            if found >= limits.min_strength:
                return weave
            weak = max(weak, found)

    settings = f"a {band.wire:g} mm wire, {band.height:g} mm high on a {band.bore:.2f} mm bore"
    unlock = ", or unlock a strand" if weave.locked else ""
    if weak:
        raise TooWeak(
            f"With {settings}, this ring would bend in wear: its strength is {weak:.2f}, and it needs "
            f"{limits.min_strength:g}. Use a thicker wire, a lower height or more strands{unlock}."
        )
    waves = "points" if weave.pattern == "random" else "repeats"
    advice = {
        "fold": "a strand bends too tightly for the wire. "
        f"Use a thinner wire, a lower height or fewer {waves}",
        "loose": f"the strands do not meet. Use a lower height, or more {waves}",
    }
    raise SketchsmithError(f"No such ring can be cast with {settings}: {advice[flaws[0].kind]}{unlock}.")
