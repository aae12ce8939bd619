"""Freed memory goes back to the system.

Batches of ever different sizes leave holes in glibc's heap, which it keeps: under load, a small
export's server would grow by a megabyte or more each minute.
"""

import ctypes
import sys
import time

_SECONDS_BETWEEN = 1.0  # A trim takes about a millisecond.


class Heap:
    """With another C library, it does nothing."""

    def __init__(self) -> None:
        library = ctypes.CDLL(None) if sys.platform == "linux" else None
        self._trim = getattr(library, "malloc_trim", None)
        self._due = time.monotonic()

    def trim_if_due(self) -> None:
        if self._trim is not None and time.monotonic() >= self._due:
            self._trim(ctypes.c_size_t(0))
            self._due = time.monotonic() + _SECONDS_BETWEEN
