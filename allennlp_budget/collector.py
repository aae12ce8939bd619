import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """While thousands of small objects pile up, such as a batch's spans or an epoch's instances,
    the garbage collector would keep walking them and all that torch has imported."""
    was_enabled = gc.isenabled()
    if was_enabled:  # If not, another thread may be about to switch it back on.
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def collector_relaxed() -> Iterator[None]:
    """For a long stream: the objects of a few batches no longer wake it, but a leak still does."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
