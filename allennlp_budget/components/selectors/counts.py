"""Rankings that ignore the labels: two baselines of Chen et al. 2019."""

import numpy as np

from allennlp_budget.components.selectors.selector import RankingSelector, Selector
from allennlp_budget.core.cut import Scores
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.fitting.rankings import frequencies


@Selector.register("frequency")
class FrequencySelector(RankingSelector):
    """A word's count in the training texts. Registered as a `Selector` with name "frequency"."""

    def word_scores(self, corpus: Corpus) -> Scores:
        return frequencies(corpus)


@Selector.register("tfidf")
class TfidfSelector(RankingSelector):
    """A word's count times log(texts / texts that hold it).

    Registered as a `Selector` with name "tfidf".
    """

    def word_scores(self, corpus: Corpus) -> Scores:
        rarity = np.log(len(corpus) / corpus.word_counts().getnnz(0).clip(min=1))
        return np.asarray(frequencies(corpus) * rarity, np.float32)
