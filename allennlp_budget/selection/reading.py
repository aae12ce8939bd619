"""From a text's words to the fragment that the classifier sees."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from allennlp_budget.selection.budget import Budget
from allennlp_budget.selection.cut import PER_TEXT, CutRule, Positions, cut
from allennlp_budget.selection.lexicon import WordIds
from allennlp_budget.selection.scorer import Scorer
from allennlp_budget.selection.vocabulary import VocabularyOrder
from allennlp_budget.text.units import UnitNumbers

Fragment = tuple[Positions, WordIds]
"""The kept words' positions and rows."""


@dataclass(frozen=True)
class Reading:
    """One setting of both dials: how many words are read, and how many are known."""

    scorer: Scorer
    budget: Budget
    vocabulary: VocabularyOrder
    vocab_size: int | None
    unknown_row: int
    rule: CutRule = PER_TEXT

    def fragments(
        self, texts: Sequence[WordIds], units: Sequence[UnitNumbers | None] = ()
    ) -> list[Fragment]:
        """Cut each text. A word that is not known is selected last."""
        known = list(texts)
        if self.vocab_size is not None:
            knows, size = self.vocabulary.knows, self.vocab_size
            known = [np.where(knows(text, size), text, self.unknown_row) for text in texts]
        if self._keeps_all(texts):  # A selector may be slow, and here it would decide nothing.
            return [(np.arange(len(text)), text) for text in known]
        fragments = []
        for text, scores, numbers in zip(
            known, self.scorer.score(known), units or [None] * len(texts), strict=True
        ):
            if self.vocab_size is not None:
                scores = np.where(text == self.unknown_row, np.float32(-np.inf), scores)
            kept = cut(scores, self.budget, numbers, self.rule)
            fragments.append((kept, text[kept]))
        return fragments

    def _keeps_all(self, texts: Sequence[WordIds]) -> bool:
        is_whole = self.budget.fraction == 1 and self.rule.threshold is None
        return is_whole and max(map(len, texts), default=0) <= self.budget.max_words


def fragments_of(requests: Sequence[tuple[Reading, WordIds, UnitNumbers | None]]) -> list[Fragment]:
    """Cut each text by its own reading. Texts with equal readings are scored together."""
    rows_of: defaultdict[Reading, list[int]] = defaultdict(list)
    # Hashing a reading is slow, and most batches have only one.
    for reading, run in groupby(range(len(requests)), key=lambda row: requests[row][0]):
        rows_of[reading] += run
    fragments: dict[int, Fragment] = {}
    for reading, rows in rows_of.items():
        _, texts, units = zip(*(requests[row] for row in rows), strict=True)
        fragments.update(zip(rows, reading.fragments(texts, units), strict=True))
    return [fragments[row] for row in range(len(requests))]
