"""The error that a user's mistake raises."""

import json
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message is one line: what was wrong, where, and what is allowed."""


def shown(value: object) -> str:
    """`value` as the user would have written it in JSON, on one short line."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 80 else text[:77] + "..."


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of the message of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def is_out_of_memory(error: BaseException) -> bool:
    """Torch and ONNX Runtime say so only in words."""
    words = "can't allocate memory", "out of memory", "bad_alloc", "Failed to allocate memory"
    return isinstance(error, MemoryError) or any(each in str(error) for each in words)
