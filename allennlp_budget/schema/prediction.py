"""What a model says of one example."""

from dataclasses import dataclass, field, fields
from itertools import islice
from reprlib import Repr
from typing import Any

import cython
from msgspec import UNSET

if cython.compiled:
    from cython.cimports.allennlp_budget.buffers import longs_at
else:
    from allennlp_budget.buffers import longs_at

_PENDING = cython.declare(object, object())
_BRIEF = Repr()
_BRIEF.maxstring = 60


class _Slots:
    """The task's own fields, and the spans, are read from its batch when they are first asked for.

    A dict of probabilities takes longer to make than a model takes to answer. The attributes are
    declared in prediction.pxd.
    """

    def _read(self, known, name):
        if known is not _PENDING:
            return known
        column = self._columns[name]
        return None if column is None else column[self._row]

    def _repr_html_(self):
        """For a notebook. A copy has no text to show."""
        return None if self._columns is None else self._columns.html(self._row, self)

    @property
    def label(self):
        return self._read(self._label, "label")

    @label.setter
    def label(self, value):
        self._label = value

    @property
    def labels(self):
        return self._read(self._labels, "labels")

    @labels.setter
    def labels(self, value):
        self._labels = value

    @property
    def probs(self):
        return self._read(self._probs, "probs")

    @probs.setter
    def probs(self, value):
        self._probs = value

    @property
    def value(self):
        return self._read(self._value, "value")

    @value.setter
    def value(self, value):
        self._value = value

    @property
    def spans(self):
        return self._read(self._spans, "spans")

    @spans.setter
    def spans(self, value):
        self._spans = value


if not cython.compiled:  # A compiled class's attributes start as None.
    _Slots.stage = _Slots.premise_spans = _Slots.hypothesis_spans = _Slots._columns = None
    _Slots.evidence = _Slots.premise_evidence = _Slots.hypothesis_evidence = None


@dataclass(repr=False)
class Prediction(_Slots):
    """The fields of an output line. Those that the model does not give are None."""

    __slots__ = ()

    words_read: int = field()
    words_total: int = field()
    label: str | None = None
    probs: dict[str, float] | None = None
    value: float | dict[str, float] | None = None
    spans: list[list[int]] | None = None
    premise_spans: list[list[int]] | None = None
    hypothesis_spans: list[list[int]] | None = None
    stage: str | None = None
    evidence: list[list[float]] | None = None
    premise_evidence: list[list[float]] | None = None
    hypothesis_evidence: list[list[float]] | None = None
    labels: list[str] | None = None

    def __repr__(self) -> str:
        """With the three likeliest labels, and without the offsets."""
        name = "labels" if self.labels is not None else "label" if self.probs else "value"
        parts = [f"{name}={_briefly(getattr(self, name))}"]
        if self.probs:
            likeliest = sorted(self.probs.items(), key=lambda each: -each[1])
            parts.append(f"probs={_briefly(dict(likeliest))}")
        parts += [f"words_read={self.words_read}", f"words_total={self.words_total}"]
        parts += [f"stage={self.stage!r}"] if self.stage else []
        return f"Prediction({', '.join(parts)})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Without its batch."""
        return type(self), tuple(getattr(self, each.name) for each in fields(self))


for _field in fields(Prediction)[2:]:
    delattr(Prediction, _field.name)  # A default would hide the slot.
_PREDICTION = cython.declare(type, Prediction)


def _briefly(value) -> str:
    if isinstance(value, dict):
        parts = [f"{_briefly(key)}: {_briefly(each)}" for key, each in islice(value.items(), 3)]
        return "{" + ", ".join(parts + ["..."] * (len(value) > 3)) + "}"
    return f"{value:.3g}" if isinstance(value, float) else _BRIEF.repr(value)


def predictions_of(columns, totals, read, stage) -> list[Prediction]:
    """Give one for each row of `columns`. `totals` and `read` count its words, as int64.

    Without `read` no word was.
    """
    count: cython.Py_ssize_t = len(columns.logits)
    words_total: cython.p_longlong = longs_at(totals, count)
    words_read: cython.p_longlong = longs_at(totals if read is None else read, count)
    pair_spans = columns["spans"] if len(columns.texts) > count else None
    made: list = [None] * count
    row: cython.Py_ssize_t
    for row in range(count):
        one: _Slots = _Slots.__new__(_PREDICTION)
        one._label = one._labels = one._probs = one._value = one._spans = _PENDING
        one._columns, one._row, one.stage = columns, row, stage
        one.words_read, one.words_total = 0 if read is None else words_read[row], words_total[row]
        if pair_spans is not None:
            one._spans = None
            one.premise_spans, one.hypothesis_spans = pair_spans[2 * row], pair_spans[2 * row + 1]
        made[row] = one
    return made


def mark_unread(predictions: list, steps, stage: str) -> None:
    """Note that this stage, and no network, answered those whose int64 step is 0."""
    answering: cython.p_longlong = longs_at(steps, len(predictions))
    row: cython.Py_ssize_t
    for row in range(len(predictions)):
        if answering[row] == 0:
            one: _Slots = predictions[row]
            one.stage, one.words_read = stage, 0
            one._spans = [] if one._columns.has_spans else None


def logits_behind(one: _Slots):
    return one._columns.logits[one._row]


def output_line(one: _Slots, record_id: Any = UNSET) -> dict[str, Any]:
    line: dict = {} if record_id is UNSET else {"id": record_id}
    probs = one._read(one._probs, "probs")
    labels = one._read(one._labels, "labels")
    if labels is not None:
        line["labels"], line["probs"] = labels, probs
    elif probs is not None:  # Where it abstains, the label is null.
        line["label"], line["probs"] = one._read(one._label, "label"), probs
    _add(line, "value", one._read(one._value, "value"))
    _add(line, "words_read", one.words_read)
    _add(line, "words_total", one.words_total)
    _add(line, "spans", one._read(one._spans, "spans"))
    _add(line, "premise_spans", one.premise_spans)
    _add(line, "hypothesis_spans", one.hypothesis_spans)
    _add(line, "stage", one.stage)
    _add(line, "evidence", one.evidence)
    _add(line, "premise_evidence", one.premise_evidence)
    _add(line, "hypothesis_evidence", one.hypothesis_evidence)
    return line


@cython.cfunc
def _add(line: dict, name: str, value):
    if value is not None:
        line[name] = value
