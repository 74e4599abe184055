"""Telling that a video file is cut off. FFmpeg reads such a file as far as it goes, and reports no error."""

import struct
from pathlib import Path
from typing import BinaryIO

_EBML_HEADER, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
_MOVIE_BOXES = (b"mdat", b"moov", b"moof")


def is_cut_off(path: Path) -> bool:
    """Whether the file is shorter than its own headers say. A live recording states no length."""
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(8).ljust(8, b"\0")
        if start.startswith(b"RIFF"):
            length = int.from_bytes(start[4:], "little")
            return size < length < 0xFFFFFFFF
        return size < (_matroska_end(file) if start.startswith(_EBML_HEADER) else _mp4_end(file, size))


def _matroska_end(file: BinaryIO) -> int:
    file.seek(len(_EBML_HEADER))
    file.seek(_ebml_length(file), 1)
    return _ebml_length(file) + file.tell() if file.read(4) == _SEGMENT else 0


def _ebml_length(file: BinaryIO) -> int:
    """The first set bit gives the number's width. All ones means unknown, and is returned as 0."""
    first = file.read(1)
    width = 9 - int.from_bytes(first).bit_length()
    ones = 2 ** (7 * width) - 1
    length = int.from_bytes(first + file.read(width - 1)) & ones
    return 0 if length == ones else length


def _mp4_end(file: BinaryIO, size: int) -> int:
    """Where the movie's last box ends. Some phones append other data, which does not count."""
    start = end = 0
    while start + 16 <= size:
        file.seek(start)
        length, kind, long_length = struct.unpack(">I4sQ", file.read(16))
        length = long_length if length == 1 else length
        if length < 8:
            break
        start += length
        end = start if kind in _MOVIE_BOXES else end
    return end
