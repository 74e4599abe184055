"""Spending less time on freeing memory."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4


@contextmanager
def reusing_memory() -> Iterator[None]:
    """glibc hands each large array back to the system, and zeroing it again takes longer than using it."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    library = ctypes.CDLL(None)
    library.mallopt(_TRIM_THRESHOLD, 2**31 - 1)
    library.mallopt(_MMAP_MAX, 0)
    try:
        yield
    finally:
        # glibc no longer adapts its thresholds, so they are left where adapting would end.
        library.mallopt(_TRIM_THRESHOLD, 2**26)
        library.mallopt(_MMAP_THRESHOLD, 2**25)
        library.mallopt(_MMAP_MAX, 2**16)
        library.malloc_trim(0)


@contextmanager
def collection_paused() -> Iterator[None]:
    """Around a large import. Its objects all stay, and walking them again takes a quarter of torch's."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
