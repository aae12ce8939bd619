"""What the cut needs of a selector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from allennlp_budget.selection.cut import Scores
from allennlp_budget.selection.lexicon import WordIds


class Scorer(Protocol):
    def score(self, texts: Sequence[WordIds]) -> list[Scores]:
        """One score for each word of each text. Higher scores are read first."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """A table with one score for each word type."""

    table: Scores

    def score(self, texts: Sequence[WordIds]) -> list[Scores]:
        return [self.table[word_ids] for word_ids in texts]
