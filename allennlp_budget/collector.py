import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

_pausers: set[object] = set()


def _after_fork() -> None:
    """A thread that had paused the collector does not live on in the child, to switch it on."""
    if _pausers:
        _pausers.clear()
        gc.enable()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@contextmanager
def collector_paused() -> Iterator[None]:
    """While thousands of small objects pile up, such as a batch's spans or an epoch's instances,
    the garbage collector would keep walking them and all that torch has imported."""
    was_enabled = gc.isenabled()
    pauser = object()
    if was_enabled:  # If not, another thread may be about to switch it back on.
        _pausers.add(pauser)
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
            _pausers.discard(pauser)


@contextmanager
def collector_relaxed() -> Iterator[None]:
    """For a long stream: the objects of a few batches no longer wake it, but a leak still does."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
