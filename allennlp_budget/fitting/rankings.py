"""Rankings of single words, for the two dials."""

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.cut import Scores
from allennlp_budget.core.ngrams import MAX_ROWS, NgramModel
from allennlp_budget.core.scorer import Ranking
from allennlp_budget.fitting.corpus import PADDING_ROW, Corpus


def ranking_of(scores: NDArray[np.floating], unknown_row: int) -> Ranking:
    """Give the ranking by one score for each row, in which an unknown word comes last."""
    table = np.array(scores, np.float32)
    table[[PADDING_ROW, unknown_row]] = -np.inf
    return Ranking(table)


def frequencies(corpus: Corpus) -> Scores:
    """Give each word's count in the training texts."""
    return np.bincount(corpus.words.values, minlength=corpus.rows).astype(np.float32)


def word_scores(linear: NgramModel, holders: NDArray[np.int64], texts: int) -> Scores:
    """Give how much each word is worth reading, from its own weights in the linear stage.

    `holders` is how many of the `texts` training texts hold each word.
    """
    idf = np.log((1 + texts) / (1 + holders)) + 1
    return np.asarray(_weight_sizes(linear, len(holders)) * idf**0.5, np.float32)


def word_worth(linear: NgramModel, holders: NDArray[np.int64]) -> Scores:
    """Give how much each word is worth knowing. That favours common words, as reading does not."""
    return np.asarray(_weight_sizes(linear, len(holders)) * holders**0.25, np.float32)


def _weight_sizes(linear: NgramModel, rows: int) -> Scores:
    is_word = (linear.keys > 0) & (linear.keys < MAX_ROWS)
    sizes = np.zeros(rows, np.float32)
    sizes[linear.keys[is_word]] = np.linalg.norm(linear.weights[is_word], axis=1)
    return sizes
