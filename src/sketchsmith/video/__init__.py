"""Translating a video or an animated picture frame by frame, keeping its timing and its sound."""

from collections.abc import Callable, Sequence
from pathlib import Path

import av

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Palette, Picture
from sketchsmith.utils.files import replacing
from sketchsmith.video.reading import read_clip, sample_clip
from sketchsmith.video.stillness import held_still
from sketchsmith.video.writing import write_gif, write_video

_MUXERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm", ".gif": "gif"}

Draw = Callable[[Picture], Picture]


def translate_video(source: Path, target: Path, prepare: Callable[[Sequence[Picture]], Draw]) -> Path:
    """`prepare` is shown a few frames from across the clip, and returns the function that draws each one."""
    suffix = target.suffix.lower()
    if suffix not in _MUXERS:
        raise SketchsmithError(
            f"{source} moves, so its output must be one of {', '.join(_MUXERS)}, not {target}."
        )
    try:
        samples = sample_clip(source)
        draw = prepare(samples)
        drawn = (frame._replace(picture=draw(frame.picture)) for frame in held_still(read_clip(source)))
        with replacing(target) as partial, av.open(str(partial), "w", _MUXERS[suffix]) as output:
            if suffix == ".gif":
                write_gif(output, drawn, Palette([draw(sample) for sample in samples]))
            else:
                write_video(output, drawn, source, "libvpx-vp9" if suffix == ".webm" else "libx264")
    except av.FFmpegError as error:
        raise SketchsmithError(f"{source} cannot be translated as a video: {error.strerror}.") from error
    return target
