"""Translating a video or an animated picture frame by frame, keeping its timing and its sound."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import av

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Palette, Picture, is_animated
from sketchsmith.video.reading import Frame, overview, read_clip
from sketchsmith.video.stillness import held_still
from sketchsmith.video.tracks import Tracks
from sketchsmith.video.writing import write_apng, write_gif, write_video

_MUXERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm", ".gif": "gif"}

Translate = Callable[[Iterable[Picture]], Generator[Picture]]


def translate_video(
    source: Path, target: Path, suffix: str, prepare: Callable[[Sequence[Picture]], Translate]
) -> list[str]:
    """Write `target` as the kind of file that `suffix` names, and return a note on each track left out.

    `prepare` is shown a few frames from across the clip, and returns what translates a run of frames.
    """
    muxers = _MUXERS | ({".png": "apng"} if is_animated(source) else {})
    if (muxer := muxers.get(suffix.lower())) is None:
        raise SketchsmithError(
            f"{source} moves, so its output must be one of {', '.join(muxers)}, not {suffix}."
        )
    try:
        samples, last = overview(source)
        translate = prepare(samples)
        frames = _translated(held_still(read_clip(source)), translate)
        # The APNG muxer times each frame by the next, so it must be told how long the last is shown.
        options = {"plays": "0", "final_delay": str(last.seconds)} if muxer == "apng" else {}
        with closing(frames), closing(Tracks(source)) as tracks:
            with av.open(str(target), "w", muxer, container_options=options) as output:
                if muxer == "gif":
                    write_gif(output, frames, Palette(list(translate(samples))))
                elif muxer == "apng":
                    write_apng(output, frames)
                else:
                    write_video(output, frames, tracks, "libvpx-vp9" if muxer == "webm" else "libx264")
            return tracks.left_out()
    except av.FFmpegError as error:
        raise SketchsmithError(f"{source} cannot be translated as a video: {error.strerror}.") from error


def _translated(frames: Iterator[Frame], translate: Translate) -> Generator[Frame]:
    """`translate` reads ahead, so each frame waits here with its timing."""
    waiting: deque[Frame] = deque()

    def pictures() -> Iterator[Picture]:
        for frame in frames:
            waiting.append(frame)
            yield frame.picture

    with closing(translate(pictures())) as outputs:
        for output in outputs:
            yield waiting.popleft()._replace(picture=output)
