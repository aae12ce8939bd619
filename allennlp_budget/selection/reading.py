"""From a text's words to the fragment that the classifier sees."""

from dataclasses import dataclass

import numpy as np

from allennlp_budget.selection.budget import Budget
from allennlp_budget.selection.cut import Positions, cut
from allennlp_budget.selection.lexicon import WordIds
from allennlp_budget.selection.scorer import Scorer
from allennlp_budget.selection.vocabulary import VocabularyOrder


@dataclass(frozen=True)
class Reading:
    """One setting of both dials: how many words are read, and how many are known."""

    scorer: Scorer
    budget: Budget
    vocabulary: VocabularyOrder
    vocab_size: int | None
    unknown_row: int

    def fragment(self, word_ids: WordIds) -> tuple[Positions, WordIds]:
        """The kept words' positions and rows. A word that is not known is selected last."""
        scores = self.scorer.score(word_ids)
        if self.vocab_size is not None:
            is_known = self.vocabulary.knows(word_ids, self.vocab_size)
            scores = np.where(is_known, scores, np.float32(-np.inf))
            word_ids = np.where(is_known, word_ids, self.unknown_row)
        kept = cut(scores, self.budget)
        return kept, word_ids[kept]
