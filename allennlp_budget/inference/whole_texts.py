"""From strings to logits in one compiled loop, for the policies that read every word.

It calls the stages' own loops, one text at a time, and makes no array in between. The answers are
those of `Cascade.run`, bit for bit. Without a compiler it would gain nothing, and is not used.
"""

from weakref import WeakKeyDictionary

import cython
import numpy as np

from allennlp_budget.core.splitter import MOST_RUNS, SPELLING_ROOM

if cython.compiled:
    from cython.cimports.allennlp_budget.buffers import (
        floats_at,
        hashes_at,
        length_of,
        longs_at,
        prefetch,
        size_of,
        space,
        uints_at,
    )
    from cython.cimports.allennlp_budget.core.familiarity import discount_one
    from cython.cimports.allennlp_budget.core.lookup import HashTable, Scan
    from cython.cimports.allennlp_budget.core.splitter import Splitter
    from cython.cimports.allennlp_budget.core.tables.kernel import Kernel
    from cython.cimports.allennlp_budget.inference.deciding import lead_of, margin_of
else:
    from allennlp_budget.core.lookup import HashTable, Scan
    from allennlp_budget.core.splitter import Splitter
    from allennlp_budget.core.tables.kernel import Kernel

IS_COMPILED = cython.compiled

# A longer text is left to the cascade, whose steps in Python are then of no account.
_MOST_CHARACTERS = cython.declare(cython.Py_ssize_t, 2**15)
_MOST_WORDS = cython.declare(cython.Py_ssize_t, 2**11)
_GROUP = cython.declare(cython.Py_ssize_t, 4)  # The kernel reads its last layer once for so many.
_NEVER = cython.declare(cython.double, 1e9)  # As in cascade.py.
_ROOM = cython.declare(cython.Py_ssize_t, SPELLING_ROOM)
# Below this many characters, waiting for the GIL again could take longer than the work.
_BRIEF = cython.declare(cython.Py_ssize_t, 4096)
# The idle rooms of each linear stage or network. All the settings that start with it share them.
_ROOMS = WeakKeyDictionary()
_empty = cython.declare(object, np.empty)
_FLOAT32 = cython.declare(object, np.dtype(np.float32))


@cython.final
@cython.cclass
class _Room:
    """The memory in which one thread works. Most of it is never touched."""

    arrays: list
    scan: Scan
    points: cython.p_uint
    decoded: cython.p_uint
    form: cython.p_uint
    spare: cython.p_uint
    runs: cython.p_uint
    offsets: cython.p_longlong
    rows: cython.p_ulonglong  # The words of the texts that wait for the network, and of the next.
    linear: cython.p_float
    network: cython.p_float
    waiting: cython.p_longlong  # Those texts' places in the batch,
    lengths: cython.p_longlong  # their numbers of words,
    known: cython.p_longlong  # and of known words.

    def __init__(self, index, outputs):
        self.arrays = []
        if index is not None:
            self.scan = Scan(index, (3 + MOST_RUNS) * _MOST_WORDS)
        self.points = uints_at(self._space(4 * _MOST_CHARACTERS + 4), 1)
        self.decoded = uints_at(self._space(4 * _MOST_CHARACTERS + 4), 1)
        self.form = uints_at(self._space(4 * _ROOM), 1)
        self.spare = uints_at(self._space(4 * _ROOM), 1)
        self.runs = uints_at(self._space(4 * MOST_RUNS * _MOST_WORDS), 1)
        self.offsets = longs_at(self._space(16 * _MOST_CHARACTERS), 1)
        self.rows = hashes_at(self._space(8 * (_GROUP * _MOST_WORDS + _MOST_CHARACTERS)), 1)
        self.linear = floats_at(self._space(4 * _GROUP * outputs + 4), 1)
        self.network = floats_at(self._space(4 * _GROUP * outputs), 1)
        self.waiting = longs_at(self._space(8 * _GROUP), 1)
        self.lengths = longs_at(self._space(8 * _GROUP), 1)
        self.known = longs_at(self._space(8 * _GROUP), 1)

    def _space(self, size):
        self.arrays.append(space(size))
        return self.arrays[-1]


@cython.final
@cython.cclass
class WholeTexts:
    """A linear stage, a table network, or the one and then the other. Threads can share it."""

    _kept: object
    _rooms: list
    _index: object
    _splitter: Splitter
    _table: HashTable
    _kernel: Kernel
    _unknown_row: cython.ulonglong
    _most_words: cython.Py_ssize_t
    _outputs: cython.Py_ssize_t
    _columns: cython.Py_ssize_t  # Of the linear stage, or 0 if there is none.
    _weights: cython.p_float
    _masses: cython.p_float
    _bias: cython.p_float
    _cuts: cython.p_float
    _usual_share: cython.double  # With 0, nothing is discounted.
    _discounts_network: cython.bint
    _threshold: cython.double
    _first_weight: cython.double
    _linear_weight: cython.double
    _network_weight: cython.double

    def __init__(self, policy, task, lexicon, fragmenter):
        """`policy` has one step or two, of which a linear stage is the first."""
        first, last = policy[0], policy[-1]
        linear = getattr(first.stage, "model", None)
        cuts = task.of_classes.cuts if task.has_classes else None
        self._kept = linear, cuts
        self._rooms = _ROOMS.setdefault(linear or first.stage.network, [])
        self._splitter = lexicon.splitter
        self._table = lexicon.table
        self._unknown_row = lexicon.unknown_row
        self._most_words = min(fragmenter.budget.cap, _MOST_WORDS)
        self._usual_share = fragmenter.usual_share or 0
        self._outputs = len(task.names)
        self._threshold = first.threshold
        self._first_weight = first.weights[0]
        self._linear_weight = last.weights[0]
        self._network_weight = last.weights[-1]
        if cuts is not None:
            self._cuts = floats_at(cuts, self._outputs)
        if linear is not None:
            self._index = linear.index
            self._columns = len(linear.bias)
            self._weights = floats_at(linear.weights, len(linear.keys) * self._columns)
            self._masses = floats_at(linear.masses, len(linear.keys))
            self._bias = floats_at(linear.bias, self._columns)
            if self._columns != self._outputs and (self._columns, self._outputs) != (1, 2):
                raise ValueError("the linear stage does not fit its labels")
        if linear is None or len(policy) > 1:
            self._kernel = last.stage.network.kernel
            self._discounts_network = last.stage.discounts_by is not None
            rows = max(lexicon.last_row, lexicon.unknown_row) + 1
            if self._kernel.network.outputs != self._outputs or self._kernel.rows < rows:
                raise ValueError("the network does not fit its words and labels")

    def run(self, texts: tuple):
        """Give the logits, and as int64 each text's number of words and the step that answered it.

        A text whose step is -1 is left to the cascade, and the last result lists those.
        """
        count: cython.Py_ssize_t = len(texts)
        characters: cython.Py_ssize_t = 0
        for text in texts:
            characters += length_of(text)
        logits, words, steps = (
            _empty((count, self._outputs), _FLOAT32),
            space(8 * count),
            space(8 * count),
        )
        out: cython.p_float = floats_at(logits, count * self._outputs)
        lengths: cython.p_longlong = longs_at(words, count)
        answering: cython.p_longlong = longs_at(steps, count)
        try:
            room: _Room = self._rooms.pop()
        except IndexError:
            room = _Room(self._index, self._outputs)
        if characters < _BRIEF:
            self._run(texts, count, room, out, lengths, answering)
        else:
            with cython.nogil:
                self._run(texts, count, room, out, lengths, answering)
        self._rooms.append(room)
        left: list = []
        row: cython.Py_ssize_t
        for row in range(count):
            if answering[row] < 0:
                left.append(row)
        return logits, words, steps, left

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _run(
        self,
        texts: tuple,
        count: cython.Py_ssize_t,
        room: _Room,
        out: cython.p_float,
        lengths: cython.p_longlong,
        steps: cython.p_longlong,
    ) -> cython.void:
        waiting: cython.Py_ssize_t = 0
        rows: cython.p_ulonglong = room.rows
        row: cython.Py_ssize_t
        at: cython.Py_ssize_t
        for row in range(count):
            logits: cython.p_float = out + row * self._outputs
            words: cython.Py_ssize_t = -1
            if size_of(texts, row) <= _MOST_CHARACTERS:
                words = self._splitter.split_one(
                    texts, row, room.points, rows, room.offsets, 0, room.form, room.spare, _ROOM
                )
            lengths[row] = words
            steps[row] = 0
            if not 0 <= words <= self._most_words:
                steps[row] = -1
                for at in range(self._outputs):
                    logits[at] = 0
                continue
            self._table.replace_at(rows, words, self._unknown_row)
            known: cython.Py_ssize_t = 0
            for at in range(words):
                known += rows[at] != self._unknown_row
            if self._columns:
                self._fetch_rows(rows, words)
                linear: cython.p_float = room.linear + waiting * self._outputs
                self._score(room, rows, words, known, linear)
                if self._is_answered(linear, logits):
                    continue
                steps[row] = 1
            room.waiting[waiting] = row
            room.lengths[waiting] = words
            room.known[waiting] = known
            waiting += 1
            rows += words
            if waiting == _GROUP:
                self._ask_network(room, waiting, out)
                waiting = 0
                rows = room.rows
        if waiting:
            self._ask_network(room, waiting, out)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _fetch_rows(self, rows: cython.p_ulonglong, words: cython.Py_ssize_t) -> cython.void:
        """If the network is sure to be asked, let its rows arrive while the linear stage works."""
        if self._kernel is None or self._threshold < _NEVER:
            return
        table: cython.p_schar = cython.cast(cython.p_schar, self._kernel.network.table)
        width: cython.Py_ssize_t = self._kernel.network.row_bytes
        at: cython.Py_ssize_t
        column: cython.Py_ssize_t
        for at in range(words):
            for column in range(0, width, 64):
                prefetch(table, rows[at] * width + column)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _score(
        self,
        room: _Room,
        rows: cython.p_ulonglong,
        words: cython.Py_ssize_t,
        known: cython.Py_ssize_t,
        linear: cython.p_float,
    ) -> cython.void:
        """Write the linear stage's logits for the text that has just been split."""
        runs: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t
        for at in range(words if known < words else 0):
            if rows[at] == self._unknown_row:
                start: cython.Py_ssize_t = room.offsets[2 * at]
                end: cython.Py_ssize_t = room.offsets[2 * at + 1]
                runs = self._splitter.spell_one(
                    room.points, start, end, room.decoded, room.form, room.spare, room.runs, runs
                )
        found: cython.Py_ssize_t = room.scan.find(rows, 0, words, room.runs, 0, runs)
        room.scan.score(found, self._weights, self._masses, self._bias, self._columns, linear, 0)
        if self._outputs == 1:
            linear[0] = linear[1]
        discount_one(linear, 0, self._outputs, known, words, self._usual_share, 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _is_answered(self, linear: cython.p_float, logits: cython.p_float) -> cython.bint:
        """Write what the linear stage alone would answer, and say whether that stands."""
        at: cython.Py_ssize_t
        if self._kernel is not None and self._threshold >= _NEVER:
            return False
        for at in range(self._outputs):
            logits[at] = self._first_weight * linear[at]
        if self._kernel is None:
            return True
        if self._cuts == cython.NULL:
            return not lead_of(logits, 0, self._outputs) < self._threshold
        return not margin_of(logits, 0, self._outputs, self._cuts) < self._threshold

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _ask_network(
        self, room: _Room, waiting: cython.Py_ssize_t, out: cython.p_float
    ) -> cython.void:
        """Write the last step's logits for the texts that wait."""
        outputs: cython.Py_ssize_t = self._outputs
        rows: cython.p_longlong = cython.cast(cython.p_longlong, room.rows)
        self._kernel.run(rows, room.lengths, waiting, room.network)
        text: cython.Py_ssize_t
        at: cython.Py_ssize_t
        for text in range(waiting):
            logits: cython.p_float = out + room.waiting[text] * outputs
            network: cython.p_float = room.network + text * outputs
            if self._discounts_network:
                discount_one(
                    network, 0, outputs, room.known[text], room.lengths[text], self._usual_share, 1
                )
            if not self._columns:
                for at in range(outputs):
                    logits[at] = self._network_weight * network[at]
                continue
            for at in range(outputs):
                earlier: cython.float = self._linear_weight * room.linear[text * outputs + at]
                logits[at] = earlier + self._network_weight * network[at]
