"""Rankings that ignore the labels: two baselines of Chen et al. 2019."""

import numpy as np

from allennlp_budget.components.selectors.phase import SelectorPhase
from allennlp_budget.components.selectors.selector import LearnedRanking, Selector
from allennlp_budget.core.cut import Scores


@Selector.register("frequency")
class FrequencySelector(LearnedRanking):
    """A word's count in the training texts. Registered as a `Selector` with name "frequency"."""

    def word_scores(self, phase: SelectorPhase) -> Scores:
        counts = phase.corpus.word_counts()
        return np.asarray(counts.sum(0), np.float32).ravel()


@Selector.register("tfidf")
class TfidfSelector(LearnedRanking):
    """A word's count times log(texts / texts that hold it).

    Registered as a `Selector` with name "tfidf".
    """

    def word_scores(self, phase: SelectorPhase) -> Scores:
        counts = phase.corpus.word_counts()
        rarity = np.log(counts.shape[0] / counts.getnnz(0).clip(min=1))
        return np.asarray(np.asarray(counts.sum(0)).ravel() * rarity, np.float32)
