"""Encoding frames as a video, a GIF or an animated PNG, each at its own time."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from sketchsmith.images import Palette, Picture, resize
from sketchsmith.utils.parallel import core_count
from sketchsmith.video.reading import CLOCK, Frame
from sketchsmith.video.tracks import Tracks

# Half the time of the usual preset at a CRF of 18, for as true a picture in a slightly larger file.
_QUALITY = {"libx264": {"preset": "veryfast", "crf": "17"}, "libvpx-vp9": {"crf": "18"}}


def write_gif(output: Any, frames: Iterator[Frame], palette: Palette) -> None:
    colours = np.insert(palette.colours, 0, 255, axis=1)
    stream = output.add_stream("gif", pix_fmt="pal8", time_base=Fraction(1, 100))
    for number, frame in enumerate(frames):
        picture = _with_square_pixels(frame)  # Viewers ignore a GIF's own pixel aspect ratio.
        if number == 0:
            stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
        indexed: Any = (np.asarray(palette.apply(picture)), colours)
        _encode(output, stream, av.VideoFrame.from_ndarray(indexed, format="pal8"), frame)
    output.mux(stream.encode())


def write_apng(output: Any, frames: Iterator[Frame]) -> None:
    stream = output.add_stream("apng", pix_fmt="rgb24", time_base=Fraction(1, 1000))
    for number, frame in enumerate(frames):
        if number == 0:
            stream.codec_context.height, stream.codec_context.width = frame.picture.shape[:2]
        _encode(output, stream, av.VideoFrame.from_ndarray(frame.picture, format="rgb24"), frame)
    output.mux(stream.encode())


def write_video(output: Any, frames: Iterator[Frame], tracks: Tracks, codec: str) -> None:
    first = next(frames)
    # Players need half-size colour, and with it H.264 needs even sides. An odd one repeats its last line.
    padding = [(0, side % 2 if codec == "libx264" else 0) for side in first.picture.shape[:2]]
    stream = output.add_stream(
        codec, tracks.frame_rate or 1 / first.seconds, _QUALITY[codec], time_base=CLOCK
    )
    context = stream.codec_context
    context.height, context.width = np.pad(first.picture[..., 0], padding).shape
    context.pix_fmt, context.thread_count = "yuv420p", core_count()
    context.sample_aspect_ratio = first.pixel_aspect
    context.colorspace = context.color_primaries = context.color_trc = 1  # BT.709.
    tracks.add_streams(output)
    converter = VideoReformatter()  # A frame's own would be set up anew each time.
    for frame in chain([first], frames):
        converted = converter.reformat(
            av.VideoFrame.from_numpy_buffer(
                np.pad(frame.picture, [*padding, (0, 0)], "edge"), format="rgb24"
            ),
            format=context.pix_fmt,
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        _encode(output, stream, converted, frame)
        tracks.copy_until(frame.start)
    output.mux(stream.encode())
    tracks.finish()


def _with_square_pixels(frame: Frame) -> Picture:
    height, width = frame.picture.shape[:2]
    return resize(frame.picture, max(1, round(width * frame.pixel_aspect)), height)


def _encode(output: Any, stream: Any, encoded: av.VideoFrame, frame: Frame) -> None:
    clock = encoded.time_base = stream.codec_context.time_base
    encoded.pts, encoded.duration = round(frame.start / clock), round(frame.seconds / clock)
    for packet in stream.encode(encoded):
        if packet.pts == encoded.pts:  # The GIF encoder drops the duration, and the last frame has no other.
            packet.duration = encoded.duration
        output.mux(packet)
