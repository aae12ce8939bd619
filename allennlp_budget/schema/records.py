"""One example, checked in the same way for training and for prediction."""

import json
from typing import Any

from msgspec import UNSET, Struct

from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.labels import Label, Probs
from allennlp_budget.schema.rows import PAIR, Row, check_text_size
from allennlp_budget.schema.settings import NO_SETTINGS, Settings

# AllenNLP's own predictor reads "sentence", and SNLI and MNLI number a pair's sides.
_OTHER_NAME = {"text": "sentence", "premise": "sentence1", "hypothesis": "sentence2"}
TEXT_KEYS = frozenset([*_OTHER_NAME, *_OTHER_NAME.values()])
WEIGHT = "example_weight"
RECORD_KEYS = TEXT_KEYS | {"phrases", "id", "label"}

Spans = list[list[int]]
"""`[start, end)` offsets in a text."""


class RowPlace(str):
    """Stands in for the id of a row that has none: "line 143"."""


class Record(Struct, frozen=True, gc=False):
    texts: tuple[str, ...]
    """One text, or a premise and a hypothesis."""
    label: Label | None = None
    id: Any = UNSET
    phrases: Any = None
    """As it was given. Unless a model cuts by phrases, the field may be the user's own."""
    settings: Settings = NO_SETTINGS
    probs: Probs | None = None
    """A teacher's answer, of which `label` is the likeliest."""
    weight: float | None = None
    """How much it counts in training, against the others."""

    @classmethod
    def of(cls, row: Row) -> "Record":
        """A row to train or measure on, whose label `data` has cleaned. It has no settings."""
        pairs = "text" not in row and ("premise" in row or "sentence1" in row)
        label, given = row.get("label"), (row.get("id", UNSET), row.get("phrases"), NO_SETTINGS)
        label = tuple(label) if isinstance(label, list) else label
        probs = row.get("probs") if isinstance(label, str | tuple) else None
        weight = None if label is None else row.get(WEIGHT)
        return cls(_texts(row, pairs), label, *given, probs, weight)

    @classmethod
    def to_answer(cls, row: Row, pairs: bool) -> "Record":
        """A row to predict for. Its label is not looked at."""
        texts, settings = _texts(row, pairs), Settings.of_line(row)
        return cls(texts, None, id_of(row), row.get("phrases"), settings)

    def row(self) -> Row:
        """What training needs of it."""
        row: Row = dict(zip(keys_of(len(self.texts) > 1), self.texts, strict=True))
        others = {"phrases": self.phrases, "label": self.label, "probs": self.probs}
        others[WEIGHT] = self.weight
        return row | {key: value for key, value in others.items() if value is not None}

    def phrase_spans(self) -> Spans | None:
        if self.phrases is None or len(self.texts) > 1:
            return None
        if not isinstance(self.phrases, list) or not all(
            isinstance(span, list)
            and list(map(type, span)) == [int, int]
            and 0 <= span[0] <= span[1] <= len(self.texts[0])
            for span in self.phrases
        ):
            raise InputError(
                f'"phrases" must be [start, end] offsets within the text, not {shown(self.phrases)}'
            )
        return self.phrases


def id_of(row: Row) -> Any:
    """JSON has no NaN, which is pandas' empty cell and becomes null. An infinity becomes text."""
    own = row.get("id", UNSET)
    if not isinstance(own, float | list | dict):
        return own
    return json.loads(json.dumps(own), parse_constant=lambda name: None if name == "NaN" else name)


def keys_of(pairs: bool) -> tuple[str, ...]:
    """The names of an example's texts in a row."""
    return PAIR if pairs else ("text",)


def _texts(row: Row, pairs: bool) -> tuple[str, ...]:
    return (_text(row, "premise"), _text(row, "hypothesis")) if pairs else (_text(row, "text"),)


def _text(row: Row, name: str) -> str:
    key = name if name in row else _OTHER_NAME[name]
    if key not in row:
        raise InputError(f'expected a string under "{name}" or "{key}", but got {shown(row)}')
    text = row[key]
    if not isinstance(text, str):
        raise InputError(f'"{key}" must be a string, not {shown(text)}')
    check_text_size(len(text), f'"{key}"')
    return text
