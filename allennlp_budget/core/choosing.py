"""The loops of the cut. Texts lie end to end, and `lengths` says how many words each has."""

import cython
import numpy as np

if cython.compiled:
    from cython.cimports.allennlp_budget.buffers import (
        bytes_at,
        longs_at,
        space,
        total_of,
        uints_at,
    )
else:
    from allennlp_budget.buffers import bytes_at, longs_at, space, total_of, uints_at

# Below this many words, waiting for the GIL again could take longer than the work.
_BRIEF = cython.declare(cython.Py_ssize_t, 1024)
_frombuffer = cython.declare(object, np.frombuffer)
_INT64 = cython.declare(object, np.dtype(np.int64))


def shares(lengths, numerator: cython.longlong, denominator: cython.longlong, cap: cython.longlong):
    """Each length times a ratio of two numbers below 2^31, rounded up, and at most `cap`."""
    texts: cython.Py_ssize_t = len(lengths)
    sizes: cython.p_longlong = longs_at(lengths, texts)
    result = space(8 * texts)
    out: cython.p_longlong = longs_at(result, texts)
    text: cython.Py_ssize_t
    for text in range(texts):
        out[text] = min(cap, (sizes[text] * numerator + denominator - 1) // denominator)
    return _frombuffer(result, _INT64, texts)


def best_places(scores, lengths, counts, units=None, whole_caps=None):
    """The places of each text's `counts` best words, and how many each text keeps.

    `scores` are float32. With `whole_caps`, a text keeps as many words as the units of those words
    have, up to its cap.
    """
    cut: _Cut = _Cut(scores, lengths, counts, units, whole_caps)
    if cut.words < _BRIEF:
        cut.run()
    else:
        with cython.nogil:
            cut.run()
    return _frombuffer(cut.arrays[0], _INT64, cut.kept), _frombuffer(
        cut.arrays[1], _INT64, cut.texts
    )


def spans(offsets, places, counts):
    """For each text, a `[start, end)` pair of offsets for each run of consecutive kept words."""
    words: cython.Py_ssize_t = len(offsets)
    borders: cython.p_longlong = longs_at(offsets, 2 * words)
    sizes: cython.p_longlong = longs_at(counts, len(counts))
    kept: cython.p_longlong = longs_at(places, total_of(sizes, len(counts)))
    found: list = []
    at: cython.Py_ssize_t = 0
    text: cython.Py_ssize_t
    for text in range(len(counts)):
        runs: list = []
        end: cython.Py_ssize_t = at + sizes[text]
        while at < end:
            first: cython.longlong = kept[at]
            at += 1
            while at < end and kept[at] == kept[at - 1] + 1:
                at += 1
            if not 0 <= first <= kept[at - 1] < words:
                raise ValueError("a kept word lies outside the texts")
            runs.append([borders[2 * first], borders[2 * kept[at - 1] + 1]])
        found.append(runs)
    return found


@cython.final
@cython.cclass
class _Cut:
    arrays: tuple
    texts: cython.Py_ssize_t
    words: cython.Py_ssize_t
    kept: cython.Py_ssize_t
    has_units: cython.bint
    keeps_units_whole: cython.bint
    bits: cython.p_uint
    lengths: cython.p_longlong
    wanted: cython.p_longlong
    units: cython.p_longlong
    caps: cython.p_longlong
    ranks: cython.p_uint
    unit_ranks: cython.p_uint
    keeps: cython.p_uchar
    places: cython.p_longlong
    counts: cython.p_longlong

    def __init__(self, scores, lengths, counts, units, caps):
        self.texts, self.kept = len(lengths), 0
        self.lengths, self.wanted = longs_at(lengths, self.texts), longs_at(counts, self.texts)
        words: cython.Py_ssize_t = total_of(self.lengths, self.texts)
        self.words, self.bits = words, uints_at(scores, words)
        self.has_units = units is not None
        self.keeps_units_whole = self.has_units and caps is not None
        if self.has_units:
            self.units = longs_at(units, words)
        if self.keeps_units_whole:
            self.caps = longs_at(caps, self.texts)
        self.arrays = (
            space(8 * words + 8),  # A word that is not kept is written past the last that is.
            space(8 * self.texts),
            space(4 * words),
            space(4 * words * self.has_units),
            space(words),
        )
        self.places = longs_at(self.arrays[0], words + 1)
        self.counts = longs_at(self.arrays[1], self.texts)
        self.ranks = uints_at(self.arrays[2], words)
        self.unit_ranks = uints_at(self.arrays[3], words * self.has_units)
        self.keeps = bytes_at(self.arrays[4], words)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def run(self) -> cython.void:
        at: cython.Py_ssize_t
        text: cython.Py_ssize_t
        for at in range(self.words):
            self.ranks[at] = _rank(self.bits[at])
        start: cython.Py_ssize_t = 0
        for text in range(self.texts):
            end: cython.Py_ssize_t = start + self.lengths[text]
            if self.has_units:
                self.mark_units(start, end, text)
            else:
                _mark_best(self.ranks, start, end, self.wanted[text], self.keeps)
            kept: cython.Py_ssize_t = self.kept
            for at in range(start, end):
                self.places[kept] = at
                kept += self.keeps[at]
            self.counts[text], self.kept, start = kept - self.kept, kept, end

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def mark_units(
        self, start: cython.Py_ssize_t, end: cython.Py_ssize_t, text: cython.Py_ssize_t
    ) -> cython.void:
        """A unit is as good as its best word. The one that does not fit gives its best words."""
        count: cython.Py_ssize_t = self.wanted[text]
        _mark_best(self.ranks, start, end, count, self.keeps)
        touched: cython.Py_ssize_t = 0
        first: cython.Py_ssize_t = start
        at: cython.Py_ssize_t
        while first < end:
            last: cython.Py_ssize_t = self.unit_end(first, end)
            best: cython.uint = self.ranks[first]
            for at in range(first, last):
                best = min(best, self.ranks[at])
            for at in range(first, last):
                self.unit_ranks[at] = best
            touched += last - first if _marked(self.keeps, first, last) else 0
            first = last
        if self.keeps_units_whole:
            count = min(touched, self.caps[text])
        _mark_best(self.unit_ranks, start, end, count, self.keeps)
        first = start
        while first < end:
            last = self.unit_end(first, end)
            _mark_best(self.ranks, first, last, _marked(self.keeps, first, last), self.keeps)
            first = last

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def unit_end(self, first: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.Py_ssize_t:
        last: cython.Py_ssize_t = first + 1
        while last < end and self.units[last] == self.units[first]:
            last += 1
        return last


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _rank(bits: cython.uint) -> cython.uint:
    """From a float's bits to a number that is smaller for a better score. NaN is the worst."""
    size: cython.uint = bits & 0x7FFFFFFF
    if size > 0x7F800000:
        return 0xFFFFFFFF
    return 0x7FFFFFFF + size if bits >> 31 else 0x7FFFFFFF - size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _mark_best(
    ranks: cython.p_uint,
    start: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    count: cython.Py_ssize_t,
    keeps: cython.p_uchar,
) -> cython.void:
    """Mark the `count` smallest, and of equal ones the earlier.

    The last one's rank is found a bit at a time, which no order of the scores can make slow.
    """
    at: cython.Py_ssize_t
    if count <= 0 or count >= end - start:
        for at in range(start, end):
            keeps[at] = count > 0
        return
    bar: cython.uint = 0
    ties: cython.Py_ssize_t = count
    step: cython.uint = 0x80000000
    while step and ties:
        below: cython.int = 0
        for at in range(start, end):
            below += ranks[at] < bar + step
        if below <= count:
            bar, ties = bar + step, count - below
        step >>= 1
    for at in range(start, end):
        is_tie: cython.bint = (ranks[at] == bar) & (ties > 0)
        keeps[at] = (ranks[at] < bar) | is_tie
        ties -= is_tie


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _marked(
    keeps: cython.p_uchar, start: cython.Py_ssize_t, end: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    count: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t
    for at in range(start, end):
        count += keeps[at]
    return count
