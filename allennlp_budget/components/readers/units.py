"""The phrases or sentences of an instance, found as they would be in its raw text."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.batch import Batch
from allennlp_budget.core.lexicon import WordIds
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.units import UnitNumbers, unit_numbers
from allennlp_budget.core.words import offsets_of
from allennlp_budget.errors import located, shown
from allennlp_budget.schema.formats import WORD_RULES
from allennlp_budget.schema.records import Record


def units_of_record(unit: str, record: Record) -> list[UnitNumbers | None]:
    """One item for each side."""
    texts = record.texts
    with located(f"the text {shown(texts[0])}"):
        phrases = record.phrase_spans() if unit == "phrase" else None
    return [unit_numbers(unit, text, offsets_of([text]).values[:, 0], phrases) for text in texts]


def units_of_words(unit: str, words: Sequence[str]) -> UnitNumbers:
    """For a reader that keeps no raw text, in which only punctuation can end a unit."""
    return unit_numbers(unit, " ".join(words), _starts(words))


def batch_of_words(
    words: Sequence[Sequence[str]], word_ids: Sequence[WordIds], unit: str, sides: int
) -> Batch:
    """For the same readers: each text is its words, with spaces between them."""
    starts = Packed.of(list(map(_starts, words))).values
    ends = starts + np.array([len(word) for text in words for word in text], np.int64)
    units = None if unit == "word" else Packed.of([units_of_words(unit, t) for t in words]).values
    rows = Packed.of(word_ids)
    offsets = Packed(np.stack([starts, ends], axis=1), rows.lengths)
    return Batch(list(map(" ".join, words)), rows, sides, WORD_RULES, units, offsets)


def _starts(words: Sequence[str]) -> NDArray[np.int64]:
    steps = np.array(list(map(len, words)), np.int64) + 1
    return np.asarray(steps.cumsum() - steps)
