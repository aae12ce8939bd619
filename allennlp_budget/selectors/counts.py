"""Rankings that ignore the labels: two baselines of Chen et al. 2019."""

import numpy as np

from allennlp_budget.selection.cut import Scores
from allennlp_budget.selectors.selector import LearnedSelector, Selector
from allennlp_budget.selectors.stage import SelectorStage


@Selector.register("frequency")
class FrequencySelector(LearnedSelector):
    """A word's count in the training texts. Registered as a `Selector` with name "frequency"."""

    def learn(self, stage: SelectorStage) -> Scores:
        counts, _ = stage.word_counts()
        return np.asarray(counts.sum(0), np.float32).ravel()


@Selector.register("tfidf")
class TfidfSelector(LearnedSelector):
    """A word's count times log(texts / texts that hold it).

    Registered as a `Selector` with name "tfidf".
    """

    def learn(self, stage: SelectorStage) -> Scores:
        counts, labels = stage.word_counts()
        rarity = np.log(len(labels) / counts.getnnz(0).clip(min=1))
        return np.asarray(np.asarray(counts.sum(0)).ravel() * rarity, np.float32)
