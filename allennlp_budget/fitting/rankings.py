"""Rankings of single words, for the two dials."""

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.cut import Scores
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.scorer import Ranking
from allennlp_budget.fitting.corpus import PADDING_ROW, Corpus

# Reading favours rare words, which repeat each other less, by this power of their IDF.
_RARITY = 0.5
# A vocabulary favours common words, by this power of the number of texts that hold them.
_COMMONNESS = 0.5
_WORDS_IN_A_SAMPLE = 1_000_000


def ranking_of(scores: NDArray[np.floating], unknown_row: int) -> Ranking:
    """Give the ranking by one score for each row, in which an unknown word comes last."""
    table = np.array(scores, np.float32)
    table[[PADDING_ROW, unknown_row]] = -np.inf
    return Ranking(table)


def frequencies(corpus: Corpus) -> Scores:
    """Give each word's count in the training texts."""
    return np.bincount(corpus.words.values, minlength=corpus.rows).astype(np.float32)


class WordRanker:
    """Ranks a corpus's words by their mean effect on a linear stage, where they occur."""

    def __init__(self, corpus: Corpus) -> None:
        self._is_exclusive = corpus.task.has_classes and corpus.task.of_classes.is_exclusive
        self._holders = corpus.word_counts().getnnz(0)
        self._idf = np.log((1 + len(corpus)) / (1 + self._holders)) + 1
        step = 1 + len(corpus.words.values) // _WORDS_IN_A_SAMPLE
        self._sample = corpus.words.take(np.arange(0, len(corpus.words), step))

    def rankings(self, linear: NgramModel) -> tuple[Scores, Scores]:
        """Give how much each row of the vocabulary is worth reading, and how much worth knowing."""
        effects = self._mean_effects(linear)
        scores = effects * self._idf**_RARITY
        worth = effects * self._holders**_COMMONNESS
        return scores.astype(np.float32), worth.astype(np.float32)

    def _mean_effects(self, linear: NgramModel) -> NDArray[np.float64]:
        """Average each word's `word_effects` over the sample, and one more text of it alone."""
        is_of_words = linear.keys > 0
        weights = linear.weights[is_of_words]
        if self._is_exclusive and weights.shape[1] > 1:
            weights -= weights.mean(1, keepdims=True)  # What all the labels gain decides nothing.
        model = NgramModel(linear.keys[is_of_words], weights, linear.bias)

        rows = len(self._holders)
        alone = model.word_effects(Packed(np.arange(rows), np.ones(rows, np.int64)))
        totals = np.bincount(self._sample.values, model.word_effects(self._sample), rows)
        counts = np.bincount(self._sample.values, minlength=rows)
        return np.asarray((alone + totals) / (1 + counts))
