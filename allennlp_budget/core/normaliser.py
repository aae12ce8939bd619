"""A word's normal form: straight quotes, no invisible hyphens, NFKC, case folding, and NFC.

From version 3 of the rules the dotted and the dotless i are one letter, since the capital of either
depends on the language.

Python's own normal form takes time by the square of a run of marks, and differs between versions.
"""

import cython
import numpy as np

if cython.compiled:
    from cython.cimports.allennlp_budget.buffers import longs_at, uints_at
else:
    from allennlp_budget.buffers import longs_at, uints_at

_POINTS = cython.declare(cython.uint, 0x110000)
_CLASS = cython.declare(cython.uint, 0xFF)
_IS_SECOND = cython.declare(cython.uint, 0x100)
_ABOVE = cython.declare(cython.uint, 230)  # The combining class of the marks above a letter.
_DOT_ABOVE = cython.declare(cython.uint, 0x307)
_DOTLESS_I = cython.declare(cython.uint, 0x131)


class Normaliser:
    """Its attributes' and `normalise`'s types are in normaliser.pxd, for the splitter to call."""

    def __init__(self, tables, has_one_i: bool):
        classes, expanded = np.zeros(_POINTS, np.uint32), np.zeros((2, _POINTS), np.uint32)
        classes[tables["combining"][0]] = tables["combining"][1]
        classes[tables["seconds"]] |= _IS_SECOND
        turns, points, sizes = tables["expanded"]
        # 1 + the place where a point's expansion starts, and below it five bits of its size.
        expanded[turns, points] = (sizes.cumsum() - sizes + 1) << 5 | sizes
        expansions, pairs = tables["expansions"].astype(np.uint32), tables["pairs"]
        is_sound = sizes.min() >= 0 and sizes.max() < 32 and classes.max() < 2 * _IS_SECOND
        if not is_sound or max(expansions.max(), pairs[1].astype(np.uint64).max()) >= _POINTS:
            raise ValueError("the Unicode tables are damaged; install this package again")
        self.arrays = classes, expanded, expansions, pairs
        self.classes, self.expanded = uints_at(classes, _POINTS), uints_at(expanded, 2 * _POINTS)
        self.expansions = uints_at(expansions, int(sizes.sum()))
        self.pair_count = pairs.shape[1]
        self.pairs = longs_at(pairs, 2 * self.pair_count)
        self.has_one_i = has_one_i

    def normalise(self, text, start, end, form, spare, room):
        """Write it to `form` and give its size, or -1 for lack of room in it or `spare`."""
        size: cython.Py_ssize_t = _expand(self, 0, text, start, end, spare, room)
        if size >= 0:
            _sort_marks(self.classes, spare, size, form)
            size = _expand(self, _POINTS, spare, 0, _compose(self, spare, size), form, room)
        if size >= 0:
            _sort_marks(self.classes, form, size, spare)
            if self.has_one_i:
                size = _merge_dotted_and_dotless_i(self.classes, form, size)
            size = _compose(self, form, size)
        return size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _expand(
    own: Normaliser,
    table: cython.uint,
    text: cython.p_uint,
    start: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    out: cython.p_uint,
    room: cython.Py_ssize_t,
) -> cython.Py_ssize_t:
    size: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t
    place: cython.Py_ssize_t
    for at in range(start, end):
        if size + 32 > room:
            return -1
        entry: cython.Py_ssize_t = own.expanded[table + text[at]]
        if not entry:
            out[size] = text[at]
            size += 1
        for place in range(entry & 31):
            out[size] = own.expansions[(entry >> 5) - 1 + place]
            size += 1
    return size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sort_marks(
    classes: cython.p_uint, points: cython.p_uint, size: cython.Py_ssize_t, spare: cython.p_uint
) -> cython.void:
    """Each run of marks by its combining classes, with one pass for each bit of them."""
    start: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t
    bit: cython.int
    while start < size:
        end: cython.Py_ssize_t = start
        is_sorted: cython.bint = True
        while end < size and classes[points[end]] & _CLASS:
            if end > start and classes[points[end]] & _CLASS < classes[points[end - 1]] & _CLASS:
                is_sorted = False
            end += 1
        for bit in range(0 if is_sorted else 8):
            low: cython.Py_ssize_t = start
            high: cython.Py_ssize_t = 0
            for at in range(start, end):
                if classes[points[at]] >> bit & 1:
                    spare[high] = points[at]
                    high += 1
                else:
                    points[low] = points[at]
                    low += 1
            for at in range(high):
                points[low + at] = spare[at]
        start = end + 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _merge_dotted_and_dotless_i(
    classes: cython.p_uint, points: cython.p_uint, size: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """In a folded and decomposed word, make ı an i, and delete the dots right above an i.

    It works in place, and gives the new size.
    """
    kept: cython.Py_ssize_t = 0
    is_on_i: cython.bint = False
    at: cython.Py_ssize_t
    for at in range(size):
        point: cython.uint = points[at]
        if point == _DOT_ABOVE and is_on_i:
            continue
        if point == _DOTLESS_I:
            point = ord("i")
        if classes[point] & _CLASS == 0 or classes[point] & _CLASS == _ABOVE:
            is_on_i = point == ord("i")
        points[kept] = point
        kept += 1
    return kept


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _compose(own: Normaliser, points: cython.p_uint, size: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """In place, by UAX #15. Gives the new size."""
    kept: cython.Py_ssize_t = 0
    starter: cython.Py_ssize_t = -1
    last_class: cython.uint = 0
    at: cython.Py_ssize_t
    for at in range(size):
        entry: cython.uint = own.classes[points[at]]
        is_reached: cython.bint = kept == starter + 1 or last_class < entry & _CLASS
        if entry & _IS_SECOND and starter >= 0 and is_reached:
            joined: cython.uint = _joined(own, points[starter], points[at])
            if joined:
                points[starter] = joined
                continue
        last_class = entry & _CLASS
        if not last_class:
            starter = kept
        points[kept] = points[at]
        kept += 1
    return kept


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _joined(own: Normaliser, first: cython.longlong, second: cython.longlong) -> cython.uint:
    """The character that two compose to, or 0."""
    if 0x1100 <= first < 0x1113 and 0x1161 <= second < 0x1176:
        return 0xAC00 + ((first - 0x1100) * 21 + second - 0x1161) * 28
    if 0xAC00 <= first < 0xD7A4 and (first - 0xAC00) % 28 == 0 and 0x11A8 <= second < 0x11C3:
        return first + second - 0x11A7
    low: cython.Py_ssize_t = 0
    high: cython.Py_ssize_t = own.pair_count
    while low < high:
        middle: cython.Py_ssize_t = (low + high) // 2
        if own.pairs[middle] == first << 21 | second:
            return own.pairs[own.pair_count + middle]
        if own.pairs[middle] < first << 21 | second:
            low = middle + 1
        else:
            high = middle
    return 0
