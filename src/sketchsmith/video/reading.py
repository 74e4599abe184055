"""The frames of a video or an animated picture, one at a time."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import MAX_PIXELS, Picture, is_animated, read_frames
from sketchsmith.video.truncation import is_cut_off

CLOCK = Fraction(1, 90_000)
_SAMPLES = 4


class Frame(NamedTuple):
    picture: Picture
    start: Fraction
    seconds: Fraction
    pixel_aspect: Fraction = Fraction(1)
    """A pixel's width over its height."""


class Overview(NamedTuple):
    samples: list[Picture]
    """A few evenly spaced frames."""
    last: Frame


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
        if is_cut_off(source):
            raise SketchsmithError(f"{source} is cut off: its end is missing. Copy or download it again.")
        if not container.streams.video:
            raise SketchsmithError(f"{source} holds no video.")
        stream = container.streams.video[0]
        width, height = stream.codec_context.width, stream.codec_context.height
        if width * height > MAX_PIXELS:
            raise SketchsmithError(f"{source} is over the limit of {MAX_PIXELS:,} pixels a frame.")
        aspect, converter = Fraction(stream.sample_aspect_ratio or 1), VideoReformatter()
        for frame in _decode_whole(container, stream, source):
            start = start if frame.pts is None else max(start, frame.pts * frame.time_base)
            seconds = (
                frame.duration * frame.time_base
                if frame.duration
                else 1 / Fraction(stream.guessed_rate or 25)
            )
            decoded = converter.reformat(frame, width, height, "rgb24", threads=1).to_ndarray()
            # Phones store portrait clips on their side, with a note to turn them.
            turns = round(frame.rotation / 90)
            upright = np.ascontiguousarray(np.rot90(decoded, turns), np.uint8)
            yield Frame(upright, start, seconds, 1 / aspect if turns % 2 else aspect)
            start += seconds if frame.pts is None else CLOCK  # Encoders need times that always rise.


def _decode_whole(container: Any, stream: Any, source: Path) -> Iterator[Any]:
    """The frames, and an error if every track stops well short of the stated length."""
    end = 0.0
    for packet in container.demux():
        if packet.pts is not None:
            end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream.index == stream.index:
            yield from packet.decode()
    stated = (container.duration or 0) / av.time_base
    if 0 < end < 0.9 * stated - 1:
        raise SketchsmithError(
            f"{source} is damaged: only {end:.1f} of its {stated:.1f} seconds can be read."
        )


def overview(source: Path) -> Overview:
    """Read the whole clip once, so that a damaged one is refused before any of it is translated."""
    kept, every = [], 1
    for number, frame in enumerate(read_clip(source)):
        if number % every == 0:
            kept.append(frame.picture)
        if len(kept) == 2 * _SAMPLES:
            kept, every = kept[::2], 2 * every
    if not kept:
        raise SketchsmithError(f"{source} holds no frames that can be read.")
    return Overview(kept, frame)
