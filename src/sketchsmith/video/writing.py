"""Encoding frames as a video or a GIF, each at its own time."""

from collections.abc import Iterator
from contextlib import closing
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from sketchsmith.images import Palette
from sketchsmith.video.reading import CLOCK, Frame
from sketchsmith.video.sound import Sound


def write_gif(output: Any, frames: Iterator[Frame], palette: Palette) -> None:
    colours = np.insert(palette.colours, 0, 255, axis=1)
    stream = output.add_stream("gif", pix_fmt="pal8", time_base=Fraction(1, 100))
    for number, frame in enumerate(frames):
        if number == 0:
            stream.codec_context.height, stream.codec_context.width = frame.picture.shape[:2]
        indexed: Any = (np.asarray(palette.apply(frame.picture)), colours)
        _encode(output, stream, av.VideoFrame.from_ndarray(indexed, format="pal8"), frame)
    output.mux(stream.encode())


def write_video(output: Any, frames: Iterator[Frame], source: Path, codec: str) -> None:
    first = next(frames)
    height, width = first.picture.shape[:2]
    with closing(Sound(source)) as sound:
        stream = output.add_stream(
            codec, sound.frame_rate or 1 / first.seconds, {"crf": "18"}, time_base=CLOCK
        )
        context = stream.codec_context
        context.width, context.height = width, height
        # The usual half-size colour needs even sides.
        context.pix_fmt = "yuv444p" if (width | height) % 2 else "yuv420p"
        context.colorspace = context.color_primaries = context.color_trc = 1  # BT.709.
        sound.add_streams(output)
        for frame in chain([first], frames):
            converted = av.VideoFrame.from_ndarray(frame.picture, format="rgb24").reformat(
                format=context.pix_fmt, dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            _encode(output, stream, converted, frame)
            sound.copy_until(frame.start)
        output.mux(stream.encode())
        sound.finish()


def _encode(output: Any, stream: Any, encoded: av.VideoFrame, frame: Frame) -> None:
    clock = encoded.time_base = stream.codec_context.time_base
    encoded.pts, encoded.duration = round(frame.start / clock), round(frame.seconds / clock)
    for packet in stream.encode(encoded):
        if packet.pts == encoded.pts:  # The GIF encoder drops the duration, and the last frame has no other.
            packet.duration = encoded.duration
        output.mux(packet)
