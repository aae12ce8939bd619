"""A text as its reader sees it: HTML's character references decoded, and its markup left blank.

A reference stands for one or two characters. They are passed about as one number, with the second
above the first's 21 bits, and 0 means that there is no reference.
"""

import cython
import numpy as np

if cython.compiled:
    from cython.cimports.allennlp_budget.buffers import (
        bytes_at,
        length_of,
        longs_at,
        space,
        string_of,
        uints_at,
        widen,
    )
    from cython.cimports.allennlp_budget.core.markup import breaks_line, markup_end
else:
    from allennlp_budget.buffers import (
        bytes_at,
        length_of,
        longs_at,
        space,
        string_of,
        uints_at,
        widen,
    )
    from allennlp_budget.core.markup import breaks_line, markup_end

_POINTS = cython.declare(cython.longlong, 0x110000)
_FIRST = cython.declare(cython.longlong, 2**21 - 1)
_REPLACEMENT = cython.declare(cython.longlong, 0xFFFD)
_NAME_WIDTH = cython.declare(cython.Py_ssize_t, 32)  # Zeros fill the rest of a name's row.
_LOWER_CASE = cython.declare(cython.uint, 0x20)  # Digits have this bit already.


class Decoder:
    """The types of its attributes, and of the methods that the splitter calls, are in decoder.pxd.

    What a reference decodes to is never read again, so it starts no tag and no other reference.
    """

    def __init__(self, tables):
        names = tables["reference_names"]
        characters = tables["reference_characters"]
        windows_1252 = tables["reference_windows_1252"]
        points = np.append(characters, windows_1252)
        if points.min() < 0 or points.max() >= _POINTS:
            raise ValueError("the Unicode tables are damaged; install this package again")
        named = characters[0] | characters[1] << 21
        self.arrays = names, named, windows_1252
        self.name_count = len(named)
        self.names = bytes_at(names, _NAME_WIDTH * self.name_count)
        self.named = longs_at(named, self.name_count)
        self.windows_1252 = longs_at(windows_1252, 32)

    def decoded(self, text: str) -> str:
        """The text with its references decoded, and a space or a line feed for its markup."""
        size: cython.Py_ssize_t = length_of(text)
        wide = space(4 * size + 4)
        points: cython.p_uint = uints_at(wide, size + 1)
        widen((text,), 0, points)
        return string_of(points, self.decode(points, 0, size, points, True))

    def original_offsets(self, text: str, offsets):
        """Where some rising offsets into `decoded(text)` lie in the text itself."""
        size: cython.Py_ssize_t = length_of(text)
        wide = space(4 * size + 4)
        points: cython.p_uint = uints_at(wide, size + 1)
        widen((text,), 0, points)
        restored = np.array(offsets, np.int64)
        self.restore_offsets(points, size, longs_at(restored, len(restored)), 0, len(restored))
        return restored

    def starts_reference(self, text, start):
        """Whether a character reference starts with this "&"."""
        return _characters(self, text, start, _reference_end(text, start)) != 0

    def decode(self, text, start, end, out, blanks_markup):
        """Write `[start, end)` decoded to `out`, and then a 0, and give its size.

        It never grows, so `out` may be `text`. Only a whole text can have its markup left blank.
        """
        size: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t = start
        after: cython.Py_ssize_t
        characters: cython.longlong
        while at < end:
            after = 0
            if text[at] == ord("&"):
                after = _reference_end(text, at)
                characters = _characters(self, text, at, after) if after <= end else 0
                if not characters:
                    after = 0
            elif text[at] == ord("<") and blanks_markup:
                after = markup_end(text, at, end)
                characters = ord("\n") if breaks_line(text, at) else ord(" ")
            if not after:
                after = at + 1
                characters = text[at]
            out[size] = characters & _FIRST
            size += 1
            if characters > _FIRST:
                out[size] = characters >> 21
                size += 1
            at = after
        out[size] = 0
        return size

    def restore_offsets(self, text, size, offsets, first, last):
        """Turn the rising `offsets[first:last]` into the decoded text into offsets into `text`."""
        at: cython.Py_ssize_t = 0
        decoded: cython.Py_ssize_t = 0
        place: cython.Py_ssize_t
        after: cython.Py_ssize_t
        characters: cython.longlong
        for place in range(first, last):
            while decoded < offsets[place] and at < size:
                after = 0
                if text[at] == ord("&"):
                    after = _reference_end(text, at)
                    characters = _characters(self, text, at, after)
                    decoded += characters > _FIRST
                    if not characters:
                        after = 0
                elif text[at] == ord("<"):
                    after = markup_end(text, at, size)
                at = max(after, at + 1)
                decoded += 1
            offsets[place] = at


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _reference_end(text: cython.p_uint, start: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """The end of what has a reference's shape after this "&", or 0."""
    first: cython.Py_ssize_t = start + 1 + (text[start + 1] == ord("#"))
    at: cython.Py_ssize_t = first
    while _digit(text[at]) >= 0:
        at += 1
    return at + 1 if at > first and text[at] == ord(";") else 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _characters(
    decoder: Decoder, text: cython.p_uint, start: cython.Py_ssize_t, end: cython.Py_ssize_t
) -> cython.longlong:
    """What `[start, end)` stands for, where `end` comes from `_reference_end`."""
    if not end:
        return 0
    if text[start + 1] != ord("#"):
        exact: cython.longlong = _named(decoder, text, start + 1, end - 1, 0)
        return exact or _named(decoder, text, start + 1, end - 1, _LOWER_CASE)
    if text[start + 2] | _LOWER_CASE == ord("x"):
        return _numbered(decoder, text, start + 3, end - 1, 16)
    return _numbered(decoder, text, start + 2, end - 1, 10)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _numbered(
    decoder: Decoder,
    text: cython.p_uint,
    start: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    base: cython.int,
) -> cython.longlong:
    """The character with this number, as HTML reads it: `&#146;` is Windows' apostrophe."""
    if start == end:
        return 0
    point: cython.longlong = 0
    at: cython.Py_ssize_t
    for at in range(start, end):
        if _digit(text[at]) >= base:
            return 0
        point = min(point * base + _digit(text[at]), _POINTS)
    if point == 0 or point == _POINTS or 0xD800 <= point <= 0xDFFF:
        return _REPLACEMENT
    if 0x80 <= point < 0xA0:
        return decoder.windows_1252[point - 0x80]
    return point


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _named(
    decoder: Decoder,
    text: cython.p_uint,
    start: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    case_bit: cython.uint,
) -> cython.longlong:
    """The characters with this name, once `case_bit` is set in each of its letters."""
    size: cython.Py_ssize_t = end - start
    if size >= _NAME_WIDTH:
        return 0
    low: cython.Py_ssize_t = 0
    high: cython.Py_ssize_t = decoder.name_count
    while low < high:
        middle: cython.Py_ssize_t = (low + high) // 2
        row: cython.Py_ssize_t = middle * _NAME_WIDTH
        same: cython.Py_ssize_t = 0
        while same < size and decoder.names[row + same] == text[start + same] | case_bit:
            same += 1
        if same == size and not decoder.names[row + same]:
            return decoder.named[middle]
        if same < size and decoder.names[row + same] < text[start + same] | case_bit:
            low = middle + 1
        else:
            high = middle
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _digit(point: cython.uint) -> cython.int:
    """The value of an ASCII digit or letter in base 36, or -1 for any other character."""
    if ord("0") <= point <= ord("9"):
        return point - ord("0")
    if ord("a") <= point | _LOWER_CASE <= ord("z"):
        return (point | _LOWER_CASE) - ord("a") + 10
    return -1
