"""Carrying a clip's sound and subtitles over to its translation."""

import io
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from sketchsmith.images import is_animated
from sketchsmith.video.reading import open_clip


class Tracks:
    """Each is copied as it is where the output can hold it. If not, sound is encoded again."""

    def __init__(self, source: Path) -> None:
        self._source = source
        self._container = None if is_animated(source) else open_clip(source)
        self.frame_rate = self._container and self._container.streams.video[0].guessed_rate
        self._tracks = list(self._container.streams) if self._container else []
        self._packets: Iterator[Any] = iter(())
        self._copies: dict[int, Any] = {}
        self._encoders: dict[int, Any] = {}

    def add_streams(self, output: Any) -> None:
        self._output = output
        kept = []
        for track in self._tracks:
            # A track that FFmpeg has no codec for, such as an iPhone's spatial sound, has no context.
            if track.type not in ("audio", "subtitle") or track.codec_context is None:
                continue
            if _can_copy(track, output.format.name):
                stream = self._copies[track.index] = output.add_stream_from_template(track)
            elif track.type == "audio":
                codec = "libopus" if output.format.name == "webm" else "aac"
                stream = self._encoders[track.index] = output.add_stream(codec, 48_000)
            else:
                continue
            stream.metadata.update(
                {key: track.metadata[key] for key in ("language", "title") if key in track.metadata}
            )
            kept.append(track)
        if self._container and kept:
            self._packets = self._container.demux(kept)

    def left_out(self) -> list[str]:
        """A note on each track that the output lacks, but for timecodes and other data."""
        kept = {*self._copies, *self._encoders}
        if self._container:
            kept.add(self._container.streams.video[0].index)
        return [
            f"{self._source}: track {track.index + 1} ({track.type}) is left out, since "
            f"{'it cannot be decoded' if track.codec_context is None else 'the output cannot hold it'}."
            for track in self._tracks
            if track.type in ("video", "audio", "subtitle") and track.index not in kept
        ]

    def copy_until(self, time: Fraction | None) -> None:
        for packet in self._packets:
            reached = time is not None and packet.dts is not None and packet.dts * packet.time_base > time
            if encoder := self._encoders.get(packet.stream.index):
                for samples in packet.decode():
                    self._output.mux(encoder.encode(samples))
            elif packet.dts is not None:
                packet.stream = self._copies[packet.stream.index]
                self._output.mux(packet)
            if reached:
                return

    def finish(self) -> None:
        self.copy_until(None)
        for encoder in self._encoders.values():
            self._output.mux(encoder.encode())

    def close(self) -> None:
        if self._container:
            self._container.close()


def _can_copy(track: Any, muxer: str) -> bool:
    """Only writing a header tells: MOV lists Opus and FLAC among its codecs, and then refuses them."""
    try:
        with av.open(io.BytesIO(), "w", muxer) as trial:
            trial.add_stream_from_template(track)
            trial.start_encoding()
    except av.FFmpegError, ValueError:
        return False
    return True
