"""What a row's label may be, and which spellings of one are the same."""

import json
import re
import unicodedata
from collections.abc import Collection
from typing import Any

from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.rows import Row

TASKS = CLASSIFICATION, MULTILABEL, REGRESSION = "classification", "multilabel", "regression"
ONLY_TARGET = "value"
_LARGEST_TARGET = 1e15  # Its square must fit a 32-bit float.

Targets = dict[str, float]
"""A regression's label."""
LabelSet = tuple[str, ...]
"""All of a text's labels, sorted. It may have none."""
Label = str | LabelSet | Targets
Probs = dict[str, float]
"""A teacher's answer: label → probability. A label that is left out has 0."""


def label_of(row: Row) -> str | None:
    """The row's label as a string, so that 1, 1.0 and "1" agree. None if it has none."""
    label = row.get("label", row.get("gold_label"))
    if label is None or row.get("gold_label") == "-":
        return None
    if isinstance(label, str) and not any("\ud800" <= char <= "\udfff" for char in label):
        return label.strip() or None
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    if isinstance(label, int) or (isinstance(label, float) and abs(label) < float("inf")):
        return json.dumps(label)
    raise InputError(f'"label" must be one string, number or boolean, not {shown(label)}')


def label_key(label: str) -> str:
    """What spellings of one label share: " Very  good", "very good"; "4,5", "4.5"; "1.0", "1"."""
    # Normalising takes time by the square of a run of marks, and no real label is so long.
    normal = unicodedata.normalize("NFKC", label) if len(label) <= 1000 else label
    key = " ".join(normal.casefold().replace("\u200b", "").split())
    key = key.removesuffix(".") or key
    return re.sub(r"^(-?\d+)\.00?$", r"\1", re.sub(r"^(-?\d+),(\d\d?)$", r"\1.\2", key))


def known_spelling(label: str, known: Collection[str]) -> str:
    """`label` as a model spells it, if the model has it at all."""
    if label in known:
        return label
    key = label_key(label)
    return next((each for each in known if label_key(each) == key), label)


def targets_of(row: Row) -> Targets | None:
    """The row's label as a regression's targets by name. None if it has none."""
    label = row.get("label")
    if label is None:
        return None
    if isinstance(label, list):
        label = {str(place): value for place, value in enumerate(label)}
    named = label if isinstance(label, dict) and label else {ONLY_TARGET: row["label"]}
    return {name: _number(value) for name, value in named.items()}


def _number(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = float("nan")
    if isinstance(value, bool) or not abs(number) <= _LARGEST_TARGET:
        raise InputError(
            f'a regression needs numbers within ±{_LARGEST_TARGET:g} under "label", '
            f"not {shown(value)}"
        )
    return number
