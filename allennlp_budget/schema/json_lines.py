"""Predictions as JSON Lines: the fields of `output_line`, with no dict built on the way."""

import cython
import msgspec

from allennlp_budget.schema.rows import json_text

if cython.compiled:
    from cython.cimports.allennlp_budget.schema.prediction import _Slots
else:
    from allennlp_budget.schema.prediction import _Slots

_json = cython.declare(object, json_text)
_UNSET = cython.declare(object, msgspec.UNSET)
_REMEMBERED_COUNTS = cython.declare(cython.Py_ssize_t, 2**16)


@cython.final
@cython.cclass
class JsonWriter:
    """It reads `probs` from a prediction's batch, so it is for those that no one has changed."""

    _parts: list
    _names: dict
    _keys: dict
    _counts: dict
    _batches: dict
    _batch: object
    _labels: list
    _numbers: list
    _width: cython.Py_ssize_t

    def __init__(self):
        self._names = {}
        self._keys = {}
        self._counts = {}

    def text(self, predictions: list, ids) -> str:
        """Give a line for each. `ids` is None, or has an id or `UNSET` for each."""
        self._parts = []
        self._batches = {}
        self._batch = None
        row: cython.Py_ssize_t
        for row in range(len(predictions)):
            one: _Slots = predictions[row]
            if ids is None or ids[row] is _UNSET:
                self._parts.append("{")
            else:
                self._parts.append(f'{{"id": {_json(ids[row])}, ')
            if one._columns is not self._batch:
                self._turn_to(one._columns)
            self._add_answer(one)
            self._add_counts(one.words_read, one.words_total)
            self._add("spans", one._read(one._spans, "spans"))
            self._add("premise_spans", one.premise_spans)
            self._add("hypothesis_spans", one.hypothesis_spans)
            if one.stage is not None:
                self._parts.append(', "stage": ')
                self._parts.append(self._name(one.stage))
            self._add("evidence", one.evidence)
            self._add("premise_evidence", one.premise_evidence)
            self._add("hypothesis_evidence", one.hypothesis_evidence)
            self._parts.append("}\n")
        return "".join(self._parts)

    @cython.cfunc
    def _turn_to(self, batch):
        """Each stage that answered has a batch of its own, whose numbers are written at once."""
        if batch not in self._batches:
            labels, probs = batch.flat_probs() or ([], [])
            # Python itself takes ten times as long to write a float.
            numbers = msgspec.json.encode(probs)[1:-1].decode().split(",")
            self._batches[batch] = labels, numbers, len(labels) // len(batch.logits)
        self._batch = batch
        self._labels, self._numbers, self._width = self._batches[batch]

    @cython.cfunc
    def _add_answer(self, one: _Slots):
        parts: list = self._parts
        if not self._width:
            parts.append(f'"value": {_json(one._read(one._value, "value"))}')
            return
        labels = one._read(one._labels, "labels")
        if labels is None:
            parts.append('"label": ')
            parts.append(self._name(one._read(one._label, "label")))
        else:
            parts.append(f'"labels": [{", ".join([self._name(label) for label in labels])}]')
        first: cython.Py_ssize_t = one._row * self._width
        at: cython.Py_ssize_t
        for at in range(first, first + self._width):
            label = self._labels[at]
            keys: tuple = self._keys.get(label)
            if keys is None:
                keys = f', "probs": {{{_json(label)}: ', f", {_json(label)}: "
                self._keys[label] = keys
            parts.append(keys[0] if at == first else keys[1])
            parts.append(self._numbers[at])
        parts.append("}")

    @cython.cfunc
    def _add_counts(self, read: cython.longlong, total: cython.longlong):
        key = read << 32 | total
        text = self._counts.get(key)
        if text is None:
            text = f', "words_read": {read}, "words_total": {total}'
            if len(self._counts) < _REMEMBERED_COUNTS:
                self._counts[key] = text
        self._parts.append(text)

    @cython.cfunc
    def _add(self, name: str, value):
        if value is not None:
            self._parts.append(f', "{name}": {_json(value)}')

    @cython.cfunc
    def _name(self, name):
        """Labels and stages repeat."""
        text = self._names.get(name)
        if text is None:
            text = self._names[name] = _json(name)
        return text
