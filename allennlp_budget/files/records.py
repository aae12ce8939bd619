"""One line of JSON Lines input, checked in the same way for training and for prediction."""

import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from allennlp_budget.errors import InputError, shown
from allennlp_budget.files.limits import check_text_size
from allennlp_budget.files.notes import Notes

Record = dict[str, Any]
Numbered = Iterator[tuple[int, Record]]
"""A file's records with their line numbers, not yet checked."""
Format = Callable[[Path, Notes], Numbered]
Targets = dict[str, float]

PAIR = ("premise", "hypothesis")
SETTINGS = "budget", "max_words", "vocab_size", "selector"
ONLY_TARGET = "value"
_LARGEST_TARGET = 1e15  # Its square must fit a 32-bit float.


def parse_record(line: str) -> Record:
    line = line.lstrip("\ufeff").strip()
    try:
        record = json.loads(line, strict=False)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise InputError(f'expected one JSON object such as {{"text": "..."}}, not {shown(line)}')
    return record


def text_of(record: Record) -> str:
    """The record's `text`, or else its `sentence`, which AllenNLP's own predictor reads."""
    return _string(record, "text", "sentence")


def pair_of(record: Record) -> tuple[str, str]:
    """The record's `premise` and `hypothesis`, which SNLI and MNLI number instead."""
    return _string(record, "premise", "sentence1"), _string(record, "hypothesis", "sentence2")


def texts_of(record: Record) -> list[str]:
    """The record's one text, or the two of its pair."""
    return list(pair_of(record)) if is_pair(record) else [text_of(record)]


def is_pair(record: Record) -> bool:
    return "text" not in record and ("premise" in record or "sentence1" in record)


def _string(record: Record, name: str, other_name: str) -> str:
    for key in name, other_name:
        if key in record:
            text = record[key]
            if not isinstance(text, str):
                raise InputError(f'"{key}" must be a string, not {shown(text)}')
            check_text_size(len(text), f'"{key}"')
            return text
    raise InputError(f'expected a string under "{name}" or "{other_name}", but got {shown(record)}')


def label_of(record: Record) -> str | None:
    """The record's label as a string, so that 1, 1.0 and "1" agree. None if it has none."""
    label = record.get("label", record.get("gold_label"))
    if label is None or record.get("gold_label") == "-":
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
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().replace("\u200b", "").split())
    key = key.removesuffix(".") or key
    return re.sub(r"^(-?\d+)\.00?$", r"\1", re.sub(r"^(-?\d+),(\d\d?)$", r"\1.\2", key))


def known_spelling(label: str, known: Collection[str]) -> str:
    """`label` as a model spells it, if the model has it at all."""
    if label in known:
        return label
    key = label_key(label)
    return next((each for each in known if label_key(each) == key), label)


def targets_of(record: Record) -> Targets | None:
    """The record's label as a regression's targets by name. None if it has none."""
    label = record.get("label")
    if label is None:
        return None
    if isinstance(label, list):
        label = {str(place): value for place, value in enumerate(label)}
    named = label if isinstance(label, dict) and label else {ONLY_TARGET: record["label"]}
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


def phrases_of(record: Record) -> list[list[int]] | None:
    """The `[start, end)` spans of the text's phrases, if the record has them."""
    phrases = record.get("phrases")
    if phrases is None or is_pair(record):
        return None
    size = len(text_of(record))
    if not isinstance(phrases, list) or not all(
        isinstance(span, list)
        and list(map(type, span)) == [int, int]
        and 0 <= span[0] <= span[1] <= size
        for span in phrases
    ):
        raise InputError(
            f'"phrases" must be [start, end] offsets within the text, not {shown(phrases)}'
        )
    return phrases


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of the message of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
