"""The phrases or sentences of an instance, found as they would be in its raw text."""

from collections.abc import Sequence

import numpy as np

from allennlp_budget.errors import shown
from allennlp_budget.files.records import Record, located, phrases_of, texts_of
from allennlp_budget.text.units import UnitNumbers, unit_numbers
from allennlp_budget.text.words import hash_words


def units_of_record(unit: str, record: Record) -> list[UnitNumbers | None]:
    """One item for each side."""
    texts = texts_of(record)
    with located(f"the text {shown(texts[0])}"):
        phrases = phrases_of(record) if unit == "phrase" else None
    return [unit_numbers(unit, text, hash_words([text]).starts, phrases) for text in texts]


def units_of_words(unit: str, words: Sequence[str]) -> UnitNumbers | None:
    """For a reader that keeps no raw text, in which only punctuation can end a unit."""
    steps = np.array(list(map(len, words)), np.int64) + 1
    return unit_numbers(unit, " ".join(words), steps.cumsum() - steps)
