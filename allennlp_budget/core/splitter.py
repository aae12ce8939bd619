"""The word rules, as one pass over a text's code points.

docs/reference/formats.md states them, and tests/core/oracle.py has them as a regular expression. A
text ends in a 0, which is no part of any word, so the loops need no test for its end.
"""

import logging

import cython
import numpy as np

if cython.compiled:
    from cython.cimports.allennlp_budget.buffers import (
        hashes_at,
        length_of,
        longs_at,
        space,
        string_of,
        times,
        total_of,
        uints_at,
        widen,
    )
    from cython.cimports.allennlp_budget.core.markup import markup_end, tag_end
else:
    from allennlp_budget.buffers import (
        hashes_at,
        length_of,
        longs_at,
        space,
        string_of,
        times,
        total_of,
        uints_at,
        widen,
    )
    from allennlp_budget.core.decoder import Decoder
    from allennlp_budget.core.markup import markup_end, tag_end
    from allennlp_budget.core.normaliser import Normaliser

    # Not in buffers.py, which `--include-package` imports in a compiled install too.
    logging.getLogger(__name__).warning(
        "allennlp-budget was installed without a C compiler, so it reads texts far more slowly; "
        "its answers are the same. Install a compiler, and then this package again."
    )

# A character's entry has its normal form in the low bits, and then these flags.
_POINT = cython.declare(cython.uint, 2**21 - 1)
_LETTER = cython.declare(cython.uint, 1 << 21)  # Or a digit, of a script that has spaces.
_INNER = cython.declare(cython.uint, 1 << 22)  # It may stand in a run of letters.
_STARTS = cython.declare(cython.uint, 1 << 23)  # It may start a word.
_MARK = cython.declare(cython.uint, 1 << 24)
_CLINGS = cython.declare(cython.uint, 1 << 25)  # No grapheme cluster ends before it (UAX #29).
_EXTENDS = cython.declare(cython.uint, 1 << 26)
_CONSONANT = cython.declare(cython.uint, 1 << 27)
_IN_CONJUNCT = cython.declare(cython.uint, 1 << 28)
_LINKER = cython.declare(cython.uint, 1 << 29)
_PICTURE = cython.declare(cython.uint, 1 << 30)
_SIMPLE = cython.declare(cython.uint, 0x80000000)  # That normal form holds beside any other such.

# Words with equal hashes are taken to be equal. A linear stage stores the hashes of character
# n-grams, so these three are part of the formats.
_SEED = cython.declare(cython.ulonglong, 0xCBF29CE484222325)
_STIR = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)
_SPELT = cython.declare(cython.Py_ssize_t, 24)  # The most characters of a word that have n-grams.
SPELLING_ROOM = 256 * 24
"""The room that `spell_one` needs for a normal form."""
MOST_RUNS = 3 * 24
"""The most character n-grams that a word has."""
_SPELLING_ROOM = cython.declare(cython.Py_ssize_t, SPELLING_ROOM)
# The room for a word's normal form at the first try. It grows for a word that needs more.
_ROOM = cython.declare(cython.Py_ssize_t, 256)
# Below this many characters, waiting for the GIL again could take longer than the work.
_BRIEF = cython.declare(cython.Py_ssize_t, 4096)
# What splitting gives in place of a number of words.
_NO_ROOM = cython.declare(cython.Py_ssize_t, -1)
_HAS_REFERENCE = cython.declare(cython.Py_ssize_t, -2)

_OTHER_IS = [0x130, 0x131, 0x1D6A4]  # İ, ı, and the mathematical ı.

_frombuffer = cython.declare(object, np.frombuffer)
_ndarray = cython.declare(object, np.ndarray)
_INT64 = cython.declare(object, np.dtype(np.int64))
_UINT32 = cython.declare(object, np.dtype(np.uint32))


class Splitter:
    """It keeps no state between calls, so threads can share one.

    The types of its attributes, and of the methods that run without the GIL, are in splitter.pxd.
    """

    def __init__(self, tables, decoder: Decoder, rules: int):
        sizes, flags = tables["flag_runs"]
        self._table = flags.astype(np.uint32).repeat(sizes) | np.arange(0x110000, dtype=np.uint32)
        points, normals = tables["simple"]
        self._table[points] ^= (points ^ normals).astype(np.uint32) & _POINT
        if rules >= 3:
            flags = self._table[_OTHER_IS] >> 21 << 21
            self._table[_OTHER_IS] = flags | np.uint32(_SIMPLE | ord("i"))
        if self._table[0] != _SIMPLE:  # The 0 at the end of a text must stop every loop.
            raise ValueError("the Unicode tables are damaged; install this package again")
        self._entries = uints_at(self._table, 0x110000)
        self._normaliser = Normaliser(tables, has_one_i=rules >= 3)
        self._decoder = decoder
        self._clings = _CLINGS | _MARK if rules >= 2 else _CLINGS
        self._reads_html = rules >= 3
        self._sees_earlier_words = rules < 3

    def split(self, texts: tuple):
        """Each word's hash, as int64; its start and end in its text, as (words, 2); and how many
        words each text has."""
        count: cython.Py_ssize_t = len(texts)
        total: cython.Py_ssize_t = 0
        longest: cython.Py_ssize_t = 0
        for text in texts:
            size: cython.Py_ssize_t = length_of(text)
            total, longest = total + size, max(longest, size)
        found, borders = space(8 * total), space(16 * total)
        lengths, wide = space(8 * count), space(4 * longest + 4)
        out: cython.p_ulonglong = hashes_at(found, total)
        ends: cython.p_longlong = longs_at(borders, 2 * total)
        counts: cython.p_longlong = longs_at(lengths, count)
        points: cython.p_uint = uints_at(wide, longest + 1)
        room: cython.Py_ssize_t = _ROOM
        words: cython.Py_ssize_t = -1
        while words < 0:
            one, other = space(4 * room), space(4 * room)
            form: cython.p_uint = uints_at(one, room)
            spare: cython.p_uint = uints_at(other, room)
            if total < _BRIEF:
                words = self._split(texts, count, points, out, ends, counts, form, spare, room)
            else:
                with cython.nogil:
                    words = self._split(texts, count, points, out, ends, counts, form, spare, room)
            room = min(64 * room, 64 * longest + _ROOM)
        offsets = _ndarray((words, 2), _INT64, borders)
        return _frombuffer(found, _INT64, words), offsets, _frombuffer(lengths, _INT64, count)

    def spell(self, texts: tuple, offsets, rows, lengths, wanted: cython.longlong):
        """The character n-grams of the words whose row is `wanted`, and how many each text has.

        None if there is no such word. The words may be any of their texts' own.
        """
        count: cython.Py_ssize_t = len(texts)
        sizes: cython.p_longlong = longs_at(lengths, count)
        words: cython.Py_ssize_t = total_of(sizes, count)
        own: cython.p_longlong = longs_at(rows, words)
        unknown: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t
        for at in range(words):
            unknown += own[at] == wanted
        if not unknown:
            return None
        borders: cython.p_longlong = longs_at(offsets, 2 * words)
        longest: cython.Py_ssize_t = 0
        for text in texts:
            longest = max(longest, length_of(text))
        room: cython.Py_ssize_t = _SPELLING_ROOM
        arrays = space(4 * MOST_RUNS * unknown), space(8 * count)
        scratch = space(4 * longest + 4), space(4 * longest + 4), space(4 * room), space(4 * room)
        out: cython.p_uint = uints_at(arrays[0], MOST_RUNS * unknown)
        counts: cython.p_longlong = longs_at(arrays[1], count)
        points: cython.p_uint = uints_at(scratch[0], longest + 1)
        decoded: cython.p_uint = uints_at(scratch[1], longest + 1)
        form: cython.p_uint = uints_at(scratch[2], room)
        spare: cython.p_uint = uints_at(scratch[3], room)
        written: cython.Py_ssize_t = 0
        row: cython.Py_ssize_t
        words = 0
        for row in range(count):
            size: cython.Py_ssize_t = -1
            counts[row] = -written
            for at in range(words, words + sizes[row]):
                if own[at] == wanted:
                    if size < 0:
                        size = widen(texts, row, points)
                    start: cython.Py_ssize_t = borders[2 * at]
                    end: cython.Py_ssize_t = borders[2 * at + 1]
                    if not 0 <= start <= end <= size:
                        raise ValueError("a word lies outside its text")
                    written = self.spell_one(points, start, end, decoded, form, spare, out, written)
            words += sizes[row]
            counts[row] += written
        return _frombuffer(arrays[0], _UINT32, written), _frombuffer(arrays[1], _INT64, count)

    def spell_one(self, text, start, end, decoded, form, spare, out, written):
        """Append one word's character n-grams, and give the new `written`."""
        if self._reads_html and _has_ampersand(text, start, end):
            end = self._decoder.decode(text, start, end, decoded, False)
            text = decoded
            start = 0
        end = self._normal(text, start, min(end, start + 4 * _SPELT), form, spare, _SPELLING_ROOM)
        return _spell(form, end, out, written)

    def forms(self, text, offsets):
        """The normal form of each `[start, end)` of a text, with its references decoded."""
        size: cython.Py_ssize_t = length_of(text)
        count: cython.Py_ssize_t = len(offsets)
        borders: cython.p_longlong = longs_at(offsets, 2 * count)
        wide = space(4 * size + 4)
        points: cython.p_uint = uints_at(wide, size + 1)
        widen((text,), 0, points)
        room: cython.Py_ssize_t = _ROOM
        decoded_space = None
        if self._reads_html and "&" in text:
            decoded_space = space(4 * size + 4)
        forms: list = []
        at: cython.Py_ssize_t = 0
        while at < count:
            one, other = space(4 * room), space(4 * room)
            form: cython.p_uint = uints_at(one, room)
            spare: cython.p_uint = uints_at(other, room)
            while at < count:
                start: cython.Py_ssize_t = borders[2 * at]
                end: cython.Py_ssize_t = borders[2 * at + 1]
                if not 0 <= start <= end <= size:
                    raise ValueError("a word lies outside its text")
                source: cython.p_uint = points
                if decoded_space is not None and _has_ampersand(points, start, end):
                    source = uints_at(decoded_space, size + 1)
                    end = self._decoder.decode(points, start, end, source, False)
                    start = 0
                if end - start > room:
                    break
                end = self._normal(source, start, end, form, spare, room)
                if end < 0:
                    break
                forms.append(string_of(form, end))
                at += 1
            room *= 8
        return forms

    def _normal(self, text, start, end, form, spare, room):
        """`Normaliser.normalise`, by the table alone where that will do."""
        at: cython.Py_ssize_t
        for at in range(start, end):
            if not self._entries[text[at]] & _SIMPLE:
                return self._normaliser.normalise(text, start, end, form, spare, room)
            form[at - start] = self._entries[text[at]] & _POINT
        return end - start

    def _split(self, texts, count, text, out, offsets, counts, form, spare, room):
        """Gives the number of words, or `_NO_ROOM`."""
        written: cython.Py_ssize_t = 0
        row: cython.Py_ssize_t
        for row in range(count):
            before: cython.Py_ssize_t = written
            written = self.split_one(texts, row, text, out, offsets, before, form, spare, room)
            if written == _NO_ROOM:
                return _NO_ROOM
            counts[row] = written - before
        return written

    def split_one(self, texts, row, text, out, offsets, written, form, spare, room):
        """Append a row's words, and leave its code points in `text`.

        Gives the new `written`, or a negative number if a word needs more `room`.
        """
        size: cython.Py_ssize_t = widen(texts, row, text)
        first: cython.Py_ssize_t = written
        written = self._split_text(text, size, False, out, offsets, first, form, spare, room)
        if written == _HAS_REFERENCE:
            # Starting again spares all other texts a search for references.
            size = self._decoder.decode(text, 0, size, text, True)
            written = self._split_text(text, size, True, out, offsets, first, form, spare, room)
            size = widen(texts, row, text)
            self._decoder.restore_offsets(text, size, offsets, 2 * first, 2 * written)
        return written

    def _split_text(self, text, size, is_decoded, out, offsets, written, form, spare, room):
        """Append one text's words. Gives the new `written`, `_NO_ROOM` or `_HAS_REFERENCE`."""
        entries: cython.p_uint = self._entries
        at: cython.Py_ssize_t = 0
        while at < size:
            entry: cython.uint = entries[text[at]]
            start: cython.Py_ssize_t = at
            shared: cython.uint = entry
            word: cython.ulonglong = times(_SEED ^ entry & _POINT, _STIR)
            at += 1
            if entry & _LETTER:
                while True:
                    entry = entries[text[at]]
                    if not entry & (_LETTER | _INNER) and not (
                        (text[at] == 0x27 or text[at] == 0x2019) and entries[text[at + 1]] & _LETTER
                    ):
                        break
                    shared &= entry
                    word = times(word ^ entry & _POINT, _STIR)
                    at += 1
            elif not entry & _STARTS:
                continue
            else:
                if text[start] == ord("<") and not is_decoded:
                    end: cython.Py_ssize_t = self._markup_end(text, start, size)
                    if end:
                        at = end
                        continue
                elif text[start] == ord("&") and not is_decoded and self._is_reference(text, start):
                    return _HAS_REFERENCE
                if text[at] > 0x7F:
                    at = self._cluster_end(text, start)
                    shared = shared if at == start + 1 else 0
            offsets[2 * written], offsets[2 * written + 1] = start, at
            if not shared & _SIMPLE:
                start = self._normaliser.normalise(text, start, at, form, spare, room)
                if start < 0:
                    return _NO_ROOM
                word = _hash(form, start)
            out[written] = word
            written += 1
            at += text[at] == 0x20  # Without a branch, which would often be guessed wrong.
        return written

    def _markup_end(self, text, start, size):
        if self._reads_html:
            return markup_end(text, start, size)
        return tag_end(text, start, size)

    def _is_reference(self, text, start):
        return self._reads_html and self._decoder.starts_reference(text, start)

    def _cluster_end(self, text, start):
        """UAX #29's rules 9 to 13. The others concern characters that never start such a word."""
        first: cython.Py_ssize_t = 0 if self._sees_earlier_words else start
        at: cython.Py_ssize_t = start + 1
        if 0x1F1E6 <= text[start] <= 0x1F1FF and 0x1F1E6 <= text[at] <= 0x1F1FF:  # A flag.
            at += 1
        while True:
            entry: cython.uint = self._entries[text[at]]
            if not (
                entry & self._clings
                or (entry & _CONSONANT and self._follows(text, first, at, _IN_CONJUNCT, _LINKER))
                or (
                    entry & _PICTURE
                    and text[at - 1] == 0x200D
                    and self._follows(text, first, at - 1, _EXTENDS, _PICTURE)
                )
            ):
                return at
            at += 1

    def _follows(self, text, first, at, passed, wanted):
        """Whether characters with one flag lead back to one with another, from `first` on."""
        while at > first and self._entries[text[at - 1]] & passed:
            at -= 1
        return at > first and self._entries[text[at - 1]] & wanted != 0


def are_texts(given: tuple, most_characters: cython.Py_ssize_t) -> bool:
    for each in given:
        if not isinstance(each, str) or length_of(each) > most_characters:
            return False
    return True


def hash_forms(forms: tuple):
    """What `Splitter.split` gives for words that have these normal forms."""
    longest: cython.Py_ssize_t = 0
    for form in forms:
        longest = max(longest, length_of(form))
    found, wide = np.empty(len(forms), np.int64), space(4 * longest + 4)
    out: cython.p_ulonglong = hashes_at(found, len(forms))
    points: cython.p_uint = uints_at(wide, longest + 1)
    row: cython.Py_ssize_t
    for row in range(len(forms)):
        out[row] = _hash(points, widen(forms, row, points))
    return found


def spell_forms(forms: tuple):
    """What `Splitter.spell` gives for words that have these normal forms, each a text."""
    longest: cython.Py_ssize_t = 0
    most: cython.Py_ssize_t = 0
    for form in forms:
        size: cython.Py_ssize_t = length_of(form)
        longest, most = max(longest, size), most + 3 * min(size, _SPELT)
    found, lengths = np.empty(most, np.uint32), np.empty(len(forms), np.int64)
    wide = space(4 * longest + 4)
    out: cython.p_uint = uints_at(found, most)
    counts: cython.p_longlong = longs_at(lengths, len(forms))
    points: cython.p_uint = uints_at(wide, longest + 1)
    written: cython.Py_ssize_t = 0
    row: cython.Py_ssize_t
    for row in range(len(forms)):
        counts[row] = _spell(points, widen(forms, row, points), out, written) - written
        written += counts[row]
    return found[:written], lengths


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _has_ampersand(
    text: cython.p_uint, start: cython.Py_ssize_t, end: cython.Py_ssize_t
) -> cython.bint:
    while start < end and text[start] != ord("&"):
        start += 1
    return start < end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _hash(points: cython.p_uint, size: cython.Py_ssize_t) -> cython.ulonglong:
    word: cython.ulonglong = _SEED
    at: cython.Py_ssize_t
    for at in range(size):
        word = times(word ^ points[at], _STIR)
    return word


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _spell(
    form: cython.p_uint, size: cython.Py_ssize_t, out: cython.p_uint, written: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """Append the hash of each run of 3 to 5 characters of the word, with a space at both ends."""
    size = min(size, _SPELT)
    start: cython.Py_ssize_t
    at: cython.Py_ssize_t
    for start in range(-1, size - 1):
        run: cython.ulonglong = _SEED
        for at in range(start, min(start + 5, size + 1)):
            run = times(run ^ (form[at] if 0 <= at < size else 0x20), _STIR)
            if at >= start + 2:
                out[written] = run >> 32
                written += 1
    return written
