"""The fields of an instance: `tokens`, or `premise` and `hypothesis`; and `label`."""

from typing import Any

import torch
from allennlp.data import Field, Instance, Vocabulary
from allennlp.data.fields import LabelField, MetadataField, TextField
from allennlp.data.token_indexers import SingleIdTokenIndexer, TokenIndexer

from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.labels import Targets, known_spelling
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import PAIR

SINGLE = ("tokens",)
UNSEEN_LABEL = -1
TARGET_NAMESPACE = "target_labels"  # AllenNLP adds no padding entry to a name that ends so.
_INDEXERS: dict[str, TokenIndexer] = {"tokens": SingleIdTokenIndexer()}

Label = str | Targets


class OpenLabelField(LabelField):
    """A label that training may never have seen. It then gets an id that no prediction has."""

    __slots__ = ()

    def index(self, vocab: Vocabulary) -> None:
        labels = vocab.get_token_to_index_vocabulary(self._label_namespace)
        self._label_id = labels.get(known_spelling(str(self.label), labels), UNSEEN_LABEL)


class TargetsField(Field[torch.Tensor]):
    """A regression's targets. The vocabulary holds their names, and so fixes their order."""

    __slots__ = ("_values", "targets")

    def __init__(self, targets: Targets) -> None:
        self.targets = targets
        self._values = list(targets.values())

    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        for name in self.targets:
            counter[TARGET_NAMESPACE][name] += 1

    def index(self, vocab: Vocabulary) -> None:
        if TARGET_NAMESPACE not in vocab.get_namespaces():
            return  # The model gives labels, and will say so.
        rows = vocab.get_token_to_index_vocabulary(TARGET_NAMESPACE)
        if len(rows) == len(self.targets) == 1:
            return
        if set(rows) != set(self.targets):
            raise InputError(
                f"expected the targets {shown(list(rows))}, not {shown(list(self.targets))}"
            )
        self._values = [self.targets[name] for name in sorted(rows, key=rows.__getitem__)]

    def get_padding_lengths(self) -> dict[str, int]:
        return {}

    def as_tensor(self, padding_lengths: dict[str, int]) -> torch.Tensor:
        return torch.tensor(self._values, dtype=torch.float64)

    def human_readable_repr(self) -> Targets:
        return self.targets

    def __len__(self) -> int:
        return 1


def label_field(label: Label) -> Field[Any]:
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
    return field.targets if isinstance(field, TargetsField) else str(field.human_readable_repr())


def record_in(instance: Instance) -> Record | None:
    """The line behind an instance. Other packages' readers keep none."""
    record = instance.fields.get("record")
    return dict(record) if isinstance(record, MetadataField) else None


def apply_word_indexers(instance: Instance) -> None:
    for field in sides_in(instance).values():
        field.token_indexers = _INDEXERS
