"""From hashes to rows, and from rows to the n-grams that a linear model knows.

An n-gram's key holds its words' rows, 21 bits to each with the last word lowest. No word has row 0.
A character n-gram's key is -1 less its hash. The classes' C types are in lookup.pxd.
"""

import cython
import numpy as np

if cython.compiled:
    from cython.cimports.allennlp_budget.buffers import (
        bytes_at,
        floats_at,
        hashes_at,
        longs_at,
        prefetch,
        space,
        sum_rows,
        times,
        total_of,
        uints_at,
    )
    from cython.cimports.libc.math import sqrt
else:
    from math import sqrt

    from allennlp_budget.buffers import (
        bytes_at,
        floats_at,
        hashes_at,
        longs_at,
        prefetch,
        space,
        sum_rows,
        times,
        total_of,
        uints_at,
    )

MAX_ORDER, ROW_BITS = 3, 21

_STIR = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)
# A short hash has 28 bits. Stored models hold those, so this and `_STIR` are part of the formats.
_SHORTENING = cython.declare(cython.int, 36)
_ALL_BITS = cython.declare(cython.ulonglong, 0xFFFFFFFFFFFFFFFF)
# Below this many words, waiting for the GIL again could take longer than the work.
_BRIEF = cython.declare(cython.Py_ssize_t, 1024)
_empty = cython.declare(object, np.empty)
_FLOAT32 = cython.declare(object, np.dtype(np.float32))


class HashTable:
    """Maps 64-bit keys to small numbers. It probes linearly, and is at most half full.

    A key is stirred, and its top bits choose a slot. The slot holds its other bits, and below them
    1 + its number. Earlier keys lie nearer their own slots, so the commonest should come first.
    With `has_short_hashes`, a key that it lacks is sought again as its `short_hash`.
    """

    def __init__(self, keys, numbers, has_short_hashes=False):
        self._has_short_hashes = has_short_hashes
        count: cython.Py_ssize_t = len(keys)
        own: cython.p_ulonglong = hashes_at(keys, count)
        values: cython.p_longlong = longs_at(numbers, count)
        if not 0 <= numbers.min(initial=0) <= numbers.max(initial=0) < 2**31 - 1:
            raise ValueError("a row is out of range")
        bits = (2 * len(keys) + 1).bit_length()
        self._last, self._shift = (1 << bits) - 1, 64 - bits
        self._numbers = 1 << (int(numbers.max(initial=0)) + 1).bit_length()
        self._array = np.zeros(1 << bits, np.uint64)
        self._slots = hashes_at(self._array, 1 << bits)
        at: cython.Py_ssize_t
        for at in range(count):
            stirred: cython.ulonglong = _stirred(own[at])
            self._slots[self._slot(stirred)] = times(stirred, self._numbers) | values[at] + 1

    def replace(self, keys, missing: cython.longlong):
        """Write each key's number over it."""
        count: cython.Py_ssize_t = len(keys)
        own: cython.p_ulonglong = hashes_at(keys, count)
        if count < _BRIEF:
            self.replace_at(own, count, missing)
        else:
            with cython.nogil:
                self.replace_at(own, count, missing)

    def replace_at(self, keys, count, missing):
        at: cython.Py_ssize_t
        for at in range(count + 16):
            if at < count:
                keys[at] = _stirred(keys[at])
                prefetch(self._slots, keys[at] >> self._shift)
            if at >= 16:
                found: cython.longlong = self._find(keys[at - 16])
                if not found and self._has_short_hashes:
                    found = self._find(_stirred(keys[at - 16] >> _SHORTENING))
                keys[at - 16] = found - 1 if found else missing

    def _slot(self, stirred):
        """Its own, or the empty one that it would take."""
        at: cython.Py_ssize_t = stirred >> self._shift
        mark: cython.ulonglong = times(stirred, self._numbers)
        while self._slots[at] ^ mark >= self._numbers and self._slots[at]:
            at = at + 1 & self._last
        return at

    def _find(self, stirred):
        """1 + its number, or 0."""
        return self._slots[self._slot(stirred)] & self._numbers - 1


class NgramIndex:
    """Finds the n-grams that a text holds, each of them once, as their places among `keys`."""

    def __init__(self, keys):
        keys = np.ascontiguousarray(keys, np.int64)
        if keys.ndim != 1 or not keys.all() or keys.min(initial=1) < -(2**32):
            raise ValueError("an n-gram's key is out of range")
        self._count = len(keys)
        self._order = max(1, (int(keys.max(initial=0)).bit_length() + ROW_BITS - 1) // ROW_BITS)
        places, is_word = np.arange(len(keys), dtype=np.int64), (keys > 0) & (keys < 1 << ROW_BITS)
        # A single word needs no hashing. The last entry stands for every later row.
        self._last_row = int(keys[is_word].max(initial=0)) + 1
        words = np.zeros(self._last_row + 1, np.uint32)
        words[keys[is_word]] = places[is_word] + 1
        longer = keys[~is_word]
        self._table = HashTable(longer, places[~is_word])
        # Most n-grams of a text are unknown. One bit, which the cache can hold, rules out most.
        bits = (8 * len(longer) + 8).bit_length()
        self._arrays, self._filter_shift = (words, bytearray(1 << bits - 3)), 64 - bits
        self._words = uints_at(words, len(words))
        self._filter = bytes_at(self._arrays[1], 1 << bits - 3)
        own: cython.p_ulonglong = hashes_at(longer, len(longer))
        at: cython.Py_ssize_t
        for at in range(len(longer)):
            bit: cython.ulonglong = _stirred(own[at]) >> self._filter_shift
            self._filter[bit >> 3] |= 1 << (bit & 7)

    def features(self, rows, lengths, spellings):
        """All the texts' places in turn, and how many each has.

        `spellings` is None, or the `Packed` hashes of each text's character n-grams.
        """
        texts: _Texts = _Texts(rows, lengths, spellings)
        scan: Scan = Scan(self, texts.most_ngrams)
        most = MAX_ORDER * len(rows) + (0 if spellings is None else len(spellings.values))
        places, counts = _empty(most, np.uint32), _empty(len(lengths), np.int64)
        out: cython.p_uint = uints_at(places, len(places))
        sizes: cython.p_longlong = longs_at(counts, texts.count)
        written: cython.Py_ssize_t = 0
        text: cython.Py_ssize_t
        at: cython.Py_ssize_t
        for text in range(texts.count):
            sizes[text] = texts.next(scan, text)
            for at in range(sizes[text]):
                out[written + at] = scan.found[at] - 1
            written += sizes[text]
        return places[:written], counts

    def logits(self, rows, lengths, spellings, weights, masses, bias):
        """See `NgramModel`."""
        texts: _Texts = _Texts(rows, lengths, spellings)
        scan: Scan = Scan(self, texts.most_ngrams)
        columns: cython.Py_ssize_t = len(bias)
        logits = _empty((texts.count, max(2, columns)), _FLOAT32)
        table: cython.p_float = floats_at(weights, self._count * columns)
        sizes: cython.p_float = floats_at(masses, self._count)
        shifts: cython.p_float = floats_at(bias, columns)
        out: cython.p_float = floats_at(logits, texts.count * max(2, columns))
        if len(rows) < _BRIEF:
            texts.score(scan, table, sizes, shifts, columns, out)
        else:
            with cython.nogil:
                texts.score(scan, table, sizes, shifts, columns, out)
        return logits

    def word_effects(self, rows, lengths, weights):
        """See `NgramModel`."""
        texts: cython.Py_ssize_t = len(lengths)
        sizes: cython.p_longlong = longs_at(lengths, texts)
        effects = _empty(total_of(sizes, texts), _FLOAT32)
        words: cython.p_ulonglong = hashes_at(rows, len(effects))
        out: cython.p_float = floats_at(effects, len(effects))
        columns: cython.Py_ssize_t = weights.shape[1]
        table: cython.p_float = floats_at(weights, self._count * columns)
        window = np.zeros(4 * columns, _FLOAT32)
        sums: cython.p_float = floats_at(window, len(window))
        start: cython.Py_ssize_t = 0
        text: cython.Py_ssize_t
        with cython.nogil:
            for text in range(texts):
                self._effects(words, start, start + sizes[text], table, columns, sums, out)
                start += sizes[text]
        return effects

    def _effects(self, rows, start, end, weights, columns, sums, out):
        """`sums` has a row for each of the last four words, and is all zeros between texts."""
        at: cython.Py_ssize_t
        back: cython.Py_ssize_t
        covered: cython.Py_ssize_t
        column: cython.Py_ssize_t
        for at in range(start, end + 2):
            key: cython.ulonglong = 0
            for back in range(min(self._order, at + 1 - start) if at < end else 0):
                key |= times(rows[at - back], cython.cast(cython.ulonglong, 1) << 21 * back)
                place: cython.Py_ssize_t = self._place(key, back)
                for covered in range(at - back, at + 1 if place else 0):
                    for column in range(columns):
                        sums[(covered & 3) * columns + column] += weights[
                            (place - 1) * columns + column
                        ]
            if at - 2 >= start:  # No later n-gram reaches back to that word.
                square: cython.double = 0
                for column in range((at - 2 & 3) * columns, ((at - 2 & 3) + 1) * columns):
                    square += sums[column] * sums[column]
                    sums[column] = 0
                out[at - 2] = sqrt(square)

    def _place(self, key, is_run):
        """1 + the n-gram's place, or 0."""
        if not is_run:
            return self._words[min(key, self._last_row)]
        key = _stirred(key)
        bit: cython.ulonglong = key >> self._filter_shift
        return self._table._find(key) if self._filter[bit >> 3] >> (bit & 7) & 1 else 0


class Scan:
    """The room in which one thread finds a text's n-grams. Threads share only the index."""

    def __init__(self, index: NgramIndex, most_ngrams: cython.Py_ssize_t):
        """`most_ngrams` is three for each word of the longest text, and its runs of characters."""
        self.index = index
        room: cython.Py_ssize_t = most_ngrams + 1
        self.arrays = space(8 * room), space(4 * room), bytearray(index._count // 8 + 1)
        self.candidates = hashes_at(self.arrays[0], room)
        self.found = uints_at(self.arrays[1], room)
        self.seen = bytes_at(self.arrays[2], index._count // 8 + 1)

    def find(self, rows, start, size, runs, first_run, run_count):
        """Put 1 + the place of each of a text's n-grams in `found`, and give their number.

        Each step adds to a count where it might branch, since no branch here could be guessed.
        """
        found: cython.p_uint = self.found
        candidates: cython.p_ulonglong = self.candidates
        known: cython.p_uchar = self.index._filter
        shift: cython.int = self.index._filter_shift
        slots: cython.p_ulonglong = self.index._table._slots
        slot_shift: cython.int = self.index._table._shift
        count: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t
        order: cython.int
        for order in range(1, self.index._order):
            for at in range(start + order, start + size):
                key: cython.ulonglong = times(rows[at - 1], 1 << 21) | rows[at]
                if order == 2:
                    key |= times(rows[at - 2], 0x40000000000)
                key = _stirred(key)
                candidates[count] = key
                is_known: cython.Py_ssize_t = known[key >> shift + 3] >> (key >> shift & 7) & 1
                prefetch(slots, (key >> slot_shift) * is_known)
                count += is_known
        for at in range(first_run, first_run + run_count):
            key = runs[at]
            key = _stirred(key ^ _ALL_BITS)
            candidates[count] = key
            is_known = known[key >> shift + 3] >> (key >> shift & 7) & 1
            prefetch(slots, (key >> slot_shift) * is_known)
            count += is_known
        for at in range(size):  # While those slots arrive.
            found[at] = self.index._words[min(rows[start + at], self.index._last_row)]
        for at in range(count):
            found[size + at] = self.index._table._find(candidates[at])
        size, count = size + count, 0
        seen: cython.p_uchar = self.seen
        seen[0] = 1  # The bit of place 0, which stands for every n-gram that is unknown.
        for at in range(size):
            place: cython.uint = found[at]
            found[count] = place
            count += ~seen[place >> 3] >> (place & 7) & 1
            seen[place >> 3] |= 1 << (place & 7)
        for at in range(count):
            seen[found[at] >> 3] = 0
        return count

    def score(self, count, weights, masses, bias, columns, out, first):
        """Write the logits of the `count` n-grams that were found. One column gives two logits."""
        found: cython.p_uint = self.found
        at: cython.Py_ssize_t
        column: cython.Py_ssize_t
        for at in range(count if columns > 1 else 0):
            for column in range(0, columns, 16):  # Each line of the cache.
                prefetch(weights, (found[at] - 1) * columns + column)
        mass: cython.double = 0
        for at in range(count):
            mass += masses[found[at] - 1]
        scale: cython.double = 1 / sqrt(mass) if mass > 0 else 0
        if columns == 1:
            total: cython.double = 0
            for at in range(count):
                total += weights[found[at] - 1]
            out[first + 1] = total * scale + bias[0]
            out[first] = -out[first + 1]
            return
        sum_rows(weights, columns, found, count, out, first)
        for column in range(columns):
            out[first + column] = out[first + column] * scale + bias[column]


@cython.final
@cython.cclass
class _Texts:
    """One call's way through its texts."""

    arrays: object
    rows: cython.p_ulonglong
    lengths: cython.p_longlong
    count: cython.Py_ssize_t
    start: cython.Py_ssize_t
    is_spelt: cython.bint
    runs: cython.p_uint
    run_counts: cython.p_longlong
    first_run: cython.Py_ssize_t
    most_ngrams: cython.Py_ssize_t

    def __init__(self, rows, lengths, spellings):
        self.arrays = rows, lengths, spellings
        self.count = len(lengths)
        self.start = self.first_run = self.most_ngrams = 0
        self.lengths = longs_at(lengths, self.count)
        self.rows = hashes_at(rows, total_of(self.lengths, self.count))
        self.is_spelt = spellings is not None
        self.runs = cython.NULL
        if self.is_spelt:
            self.run_counts = longs_at(spellings.lengths, self.count)
            self.runs = uints_at(spellings.values, total_of(self.run_counts, self.count))
        text: cython.Py_ssize_t
        for text in range(self.count):
            runs: cython.Py_ssize_t = self.run_counts[text] if self.is_spelt else 0
            self.most_ngrams = max(self.most_ngrams, 3 * self.lengths[text] + runs)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def next(self, scan: Scan, text: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Find the n-grams of the next text, which has this number."""
        runs: cython.Py_ssize_t = self.run_counts[text] if self.is_spelt else 0
        size: cython.Py_ssize_t = self.lengths[text]
        count: cython.Py_ssize_t = scan.find(
            self.rows, self.start, size, self.runs, self.first_run, runs
        )
        self.start += size
        self.first_run += runs
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score(
        self,
        scan: Scan,
        weights: cython.p_float,
        masses: cython.p_float,
        bias: cython.p_float,
        columns: cython.Py_ssize_t,
        out: cython.p_float,
    ) -> cython.void:
        text: cython.Py_ssize_t
        for text in range(self.count):
            count: cython.Py_ssize_t = self.next(scan, text)
            scan.score(count, weights, masses, bias, columns, out, text * max(2, columns))


def short_hash(key: cython.ulonglong):
    """Give so few bits of a word's hash that countless other words share them."""
    return _stirred(key) >> _SHORTENING


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _stirred(key: cython.ulonglong) -> cython.ulonglong:
    """Distinct keys stay distinct, and each bit of one reaches both ends of the result."""
    key = times(key ^ key >> 32, _STIR)
    return key ^ key >> 32
