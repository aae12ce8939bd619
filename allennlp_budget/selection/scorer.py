"""What the cut needs of a selector."""

from dataclasses import dataclass
from typing import Protocol

from allennlp_budget.selection.cut import Scores
from allennlp_budget.selection.lexicon import WordIds


class Scorer(Protocol):
    def score(self, word_ids: WordIds) -> Scores:
        """One score for each word of a text. Higher scores are read first."""


@dataclass(frozen=True)
class Ranking:
    """A table with one score for each word type."""

    table: Scores

    def score(self, word_ids: WordIds) -> Scores:
        return self.table[word_ids]
