"""The frames of a video or an animated picture, one at a time."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import MAX_PIXELS, Picture, is_animated, read_frames

CLOCK = Fraction(1, 90_000)
_SAMPLES = 4


class Frame(NamedTuple):
    picture: Picture
    start: Fraction
    seconds: Fraction


def open_clip(source: Path) -> Any:
    # A file posing as a playlist could otherwise make FFmpeg read other files, or the network.
    return av.open(str(source.resolve()), options={"format_whitelist": "mov,matroska,avi,gif,webp_pipe"})


def read_clip(source: Path) -> Iterator[Frame]:
    start = Fraction(0)
    if is_animated(source):
        for picture, milliseconds in read_frames(source):
            yield Frame(picture, start, Fraction(milliseconds, 1000))
            start += Fraction(milliseconds, 1000)
        return
    with open_clip(source) as container:
        if not container.streams.video:
            raise SketchsmithError(f"{source} holds no video.")
        stream = container.streams.video[0]
        width, height = stream.codec_context.width, stream.codec_context.height
        if width * height > MAX_PIXELS:
            raise SketchsmithError(f"{source} is over the limit of {MAX_PIXELS:,} pixels a frame.")
        for frame in container.decode(stream):
            start = start if frame.pts is None else max(start, frame.pts * frame.time_base)
            seconds = (
                frame.duration * frame.time_base
                if frame.duration
                else 1 / Fraction(stream.guessed_rate or 25)
            )
            picture = frame.to_ndarray(width=width, height=height, format="rgb24")
            # Phones store portrait clips on their side, with a note to turn them.
            yield Frame(np.ascontiguousarray(np.rot90(picture, round(frame.rotation / 90))), start, seconds)
            start += seconds if frame.pts is None else CLOCK  # Encoders need times that always rise.


def sample_clip(source: Path) -> list[Picture]:
    """A few evenly spaced frames, without knowing the length beforehand."""
    kept, every = [], 1
    for number, frame in enumerate(read_clip(source)):
        if number % every == 0:
            kept.append(frame.picture)
        if len(kept) == 2 * _SAMPLES:
            kept, every = kept[::2], 2 * every
    if not kept:
        raise SketchsmithError(f"{source} holds no frames that can be read.")
    return kept
