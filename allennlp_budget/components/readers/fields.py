"""The fields of an instance: `tokens`, or `premise` and `hypothesis`; `label`; and `EXTRAS`."""

from typing import Any

import numpy as np
import torch
from allennlp.data import Field, Instance, Vocabulary
from allennlp.data.fields import LabelField, MetadataField, TextField
from allennlp.data.token_indexers import SingleIdTokenIndexer, TokenIndexer

from allennlp_budget.schema.labels import Label, LabelSet, Probs, Targets, known_spelling
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import PAIR, Row
from allennlp_budget.schema.tasks.class_task import ClassTask
from allennlp_budget.schema.tasks.classification import Classification
from allennlp_budget.schema.tasks.multilabel import Multilabel
from allennlp_budget.schema.tasks.regression import Regression

SINGLE = ("tokens",)
EXTRAS = "probs", "weight"
UNSEEN_LABEL = -1
_INDEXERS: dict[str, TokenIndexer] = {"tokens": SingleIdTokenIndexer()}


class OpenLabelField(LabelField):
    """A label that training may never have seen. It then gets an id that no prediction has."""

    __slots__ = ()

    def index(self, vocab: Vocabulary) -> None:
        labels = vocab.get_token_to_index_vocabulary(self._label_namespace)
        self._label_id = labels.get(known_spelling(str(self.label), labels), UNSEEN_LABEL)


class LabelSetField(Field[torch.Tensor]):
    """Several labels, as their codes. The last column counts those that training never saw."""

    __slots__ = ("_columns", "labels")

    def __init__(self, labels: LabelSet) -> None:
        self.labels = labels
        self._columns: dict[str, int] = {}

    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        for label in self.labels:
            counter[Multilabel.namespace][label] += 1

    def index(self, vocab: Vocabulary) -> None:
        if Multilabel.namespace in vocab.get_namespaces():  # If not, the model will say so.
            self._columns = vocab.get_token_to_index_vocabulary(Multilabel.namespace)

    def get_padding_lengths(self) -> dict[str, int]:
        return {}

    def as_tensor(self, padding_lengths: dict[str, int]) -> torch.Tensor:
        codes = np.zeros(len(self._columns) + 1, np.int16)
        for name in {known_spelling(each, self._columns) for each in self.labels}:
            codes[self._columns.get(name, -1)] += 1
        return torch.from_numpy(codes)

    def human_readable_repr(self) -> list[str]:
        return list(self.labels)

    def __len__(self) -> int:
        return 1


class TargetsField(Field[torch.Tensor]):
    """A regression's targets. The vocabulary holds their names, and so fixes their order."""

    __slots__ = ("_values", "targets")

    def __init__(self, targets: Targets) -> None:
        self.targets = targets
        self._values = list(targets.values())

    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        for name in self.targets:
            counter[Regression.namespace][name] += 1

    def index(self, vocab: Vocabulary) -> None:
        if Regression.namespace in vocab.get_namespaces():  # If not, the model will say so.
            names = vocab.get_index_to_token_vocabulary(Regression.namespace)
            task = Regression([names[row] for row in range(len(names))])
            self._values = list(task.spelled(self.targets).values())

    def get_padding_lengths(self) -> dict[str, int]:
        return {}

    def as_tensor(self, padding_lengths: dict[str, int]) -> torch.Tensor:
        return torch.tensor(self._values, dtype=torch.float64)

    def human_readable_repr(self) -> Targets:
        return self.targets

    def __len__(self) -> int:
        return 1


class ProbsField(Field[torch.Tensor]):
    """A teacher's probabilities, which training takes in place of the label."""

    __slots__ = ("_columns", "_kind", "probs")

    def __init__(self, probs: Probs, label: Label | None) -> None:
        self.probs = probs
        self._kind: type[ClassTask] = Multilabel if isinstance(label, tuple) else Classification
        self._columns: dict[str, int] = {}

    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        for label in self.probs:
            counter[self._kind.namespace][label] += 1

    def index(self, vocab: Vocabulary) -> None:
        self._columns = vocab.get_token_to_index_vocabulary(self._kind.namespace)

    def get_padding_lengths(self) -> dict[str, int]:
        return {}

    def as_tensor(self, padding_lengths: dict[str, int]) -> torch.Tensor:
        return torch.tensor(self._kind.in_columns(self.probs, self._columns), dtype=torch.float32)

    def human_readable_repr(self) -> Probs:
        return self.probs

    def __len__(self) -> int:
        return 1


def field_names(pairs: bool) -> tuple[str, ...]:
    return PAIR if pairs else SINGLE


def label_field(label: Label) -> Field[Any]:
    if isinstance(label, tuple):
        return LabelSetField(label)
    return TargetsField(label) if isinstance(label, dict) else OpenLabelField(label)


def sides_in(instance: Instance) -> dict[str, TextField]:
    fields = {name: instance.fields.get(name) for name in (*SINGLE, *PAIR)}
    return {name: field for name, field in fields.items() if isinstance(field, TextField)}


def words_in(instance: Instance) -> dict[str, list[str]]:
    return {
        name: [token.text or "" for token in field.tokens]
        for name, field in sides_in(instance).items()
    }


def label_in(instance: Instance) -> Label:
    field = instance["label"]
    if isinstance(field, LabelSetField):
        return field.labels
    return field.targets if isinstance(field, TargetsField) else str(field.human_readable_repr())


def probs_in(instance: Instance) -> Probs | None:
    field = instance.fields.get("probs")
    return field.probs if isinstance(field, ProbsField) else None


def row_in(instance: Instance) -> Row | None:
    """The line behind an instance. Other packages' readers keep none."""
    row = instance.fields.get("record")
    return dict(row) if isinstance(row, MetadataField) else None


def line_of(instance: Instance) -> Row:
    """That line, or else one made of the instance's words and label."""
    if row := row_in(instance):
        return row
    texts = tuple(map(" ".join, words_in(instance).values()))
    return Record(texts, label_in(instance) if "label" in instance else None).row()


def record_in(instance: Instance) -> Record | None:
    row = row_in(instance)
    return None if row is None else Record.of(row)


def apply_word_indexers(instance: Instance) -> None:
    for field in sides_in(instance).values():
        field.token_indexers = _INDEXERS
