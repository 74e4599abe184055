"""Carrying a clip's sound over to its translation."""

from fractions import Fraction
from pathlib import Path
from typing import Any

from sketchsmith.images import is_animated
from sketchsmith.video.reading import open_clip


class Sound:
    """A clip's sound tracks, copied as they are where the output can hold them, and encoded again if not."""

    def __init__(self, source: Path) -> None:
        self._container = None if is_animated(source) else open_clip(source)
        self.frame_rate = self._container and self._container.streams.video[0].guessed_rate
        self._tracks = list(self._container.streams.audio) if self._container else []
        self._packets = self._container.demux(self._tracks) if self._container and self._tracks else iter(())
        self._copies: dict[int, Any] = {}
        self._encoders: dict[int, Any] = {}

    def add_streams(self, output: Any) -> None:
        self._output = output
        for track in self._tracks:
            if track.codec_context.codec.canonical_name in output.supported_codecs:
                self._copies[track.index] = output.add_stream_from_template(track)
            else:
                codec = "libopus" if output.format.name == "webm" else "aac"
                self._encoders[track.index] = output.add_stream(codec, 48_000)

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
