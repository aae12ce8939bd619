"""One line of JSON Lines input, checked in the same way for training and for prediction."""

from typing import Any

from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.rows import check_text_size

Record = dict[str, Any]
SETTINGS = "budget", "max_words", "vocab_size", "selector"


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
