"""How the hot loops reach memory when they run as plain Python. Compiled, they use buffers.pxd.

Python owns every array. A loop asks for so many items of one, and is refused if it has fewer; it
must keep the array alive for as long as it uses them.
"""

from functools import partial
from typing import Any


def space(size: int) -> bytearray:
    """So many bytes, which may hold anything."""
    return bytearray(size)


def _items(kind: Any, width: int, values: Any, count: int) -> Any:
    view = memoryview(values)
    if view.itemsize not in (1, width) or not 0 <= count * width <= view.nbytes:
        raise ValueError("an array has the wrong type or size")
    return view.cast("B")[: count * width].cast(kind) if count else ()


bytes_at, uints_at, floats_at = (partial(_items, *each) for each in [("B", 1), ("I", 4), ("f", 4)])
longs_at, hashes_at = (partial(_items, kind, 8) for kind in "qQ")


def total_of(lengths: Any, count: int) -> int:
    if not all(0 <= each < 2**31 for each in lengths[:count]):
        raise ValueError("a length is out of range")
    return int(sum(lengths[:count]))


def length_of(text: str) -> int:
    """Raises `TypeError` for anything but a string."""
    return str.__len__(text)


def widen(texts: tuple[str, ...], row: int, points: Any) -> int:
    """Write a text's code points and then a 0, and give its length."""
    size = length_of(texts[row])
    for at, point in enumerate(map(ord, texts[row])):
        points[at] = point
    points[size] = 0
    return size


def string_of(points: Any, size: int) -> str:
    return "".join(map(chr, points[:size]))


def times(a: int, b: int) -> int:
    """Modulo 2^64."""
    return a * b & 2**64 - 1


def sum_rows(table: Any, columns: int, rows: Any, count: int, out: Any, first: int) -> None:
    """Write the float32 sum of some of a table's rows. `rows` counts them from 1."""
    for column in range(columns):
        out[first + column] = 0
        for row in rows[:count]:
            out[first + column] += table[(row - 1) * columns + column]


def prefetch(values: Any, at: int) -> None:
    """Tell the processor that an item will soon be read."""
