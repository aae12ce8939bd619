import zlib

import numpy as np
from allennlp.common.checks import ConfigurationError
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfTransformer

from allennlp_budget.components.selectors.phase import SelectorPhase
from allennlp_budget.components.selectors.selector import RankingSelector, Selection, Selector
from allennlp_budget.core.cut import Scores
from allennlp_budget.evaluation.plain_linear import linear_model
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.fitting.rankings import ranking_of

# One occurrence's effect on the model has the power 1. More favours rarer words, which repeat
# each other less, and validates better at small budgets.
_RARITY = 1.5
# A word's worth to a vocabulary is one occurrence's effect, times this power of its texts.
_COMMONNESS = 0.25


@Selector.register("linear")
class LinearSelector(RankingSelector):
    """How far one occurrence of a word moves a linear model on TF-IDF features.

    Registered as a `Selector` with name "linear". The score is the length of the word's vector of
    weights, times its IDF to the power 1.5. The model is an SVM, or for a regression a ridge.

    The same fit gives `worth`, which orders a vocabulary: it favours common words, where choosing
    within a text favours rare ones.

    # Parameters

    l2 : `float`, optional (default = `5.0`)
        The penalty's weight: 1 / C.
    folds : `int`, optional (default = `5`)
        A training text is cut by a ranking that was fitted without its fold. The full ranking has
        seen the text's label, and would make its fragments easier than any new text's. 1 turns
        this off.
    """

    def __init__(self, l2: float = 5.0, folds: int = 5) -> None:
        super().__init__()
        if not (l2 > 0 and folds >= 1):
            raise ConfigurationError(
                f"l2 must be above 0 and folds at least 1, not {l2} and {folds}"
            )
        self._l2 = l2
        self._folds = folds

    def fit(self, phase: SelectorPhase) -> Selection:
        corpus = phase.corpus
        counts = corpus.word_counts()
        tfidf = TfidfTransformer(sublinear_tf=True)
        features = tfidf.fit_transform(counts)
        targets = corpus.codes if corpus.task.has_classes else corpus.targets()

        def scores_from(is_in: NDArray[np.bool_]) -> Scores:
            sizes = np.zeros(corpus.rows)
            if (targets[is_in] != targets[is_in][:1]).any():  # A very small fold has one label.
                model = linear_model(corpus.task, self._l2)
                model.fit(features[is_in], targets[is_in], corpus.weights[is_in])
                sizes = np.linalg.norm(np.atleast_2d(model.coef_), axis=0)
            return ranking_of(sizes * tfidf.idf_**_RARITY, corpus.vocabulary.unknown_row).table

        scores = scores_from(np.ones(len(corpus), bool))
        worth = None
        if not corpus.task.pairs:  # A pair's label lies in how its sides differ, not in its words.
            effects = scores.clip(min=0) * tfidf.idf_ ** (1 - _RARITY)
            worth = np.asarray(effects * counts.getnnz(0) ** _COMMONNESS, np.float32)
        held_out = None
        if phase.makes_fragments and self._folds > 1:
            folds = _folds_of(corpus, self._folds)
            tables = np.array([scores_from(folds != fold) for fold in range(self._folds)])
            sizes = corpus.words.lengths.reshape(len(corpus), -1).sum(1)
            held_out = tables[folds.repeat(sizes), corpus.words.values]
        return Selection(ranking_of(scores, corpus.vocabulary.unknown_row), held_out, worth)


def _folds_of(corpus: Corpus, count: int) -> NDArray[np.int64]:
    """Give each example's fold. It goes by the first text, which several pairs may share."""
    first_texts = corpus.words.split()[:: 1 + corpus.task.pairs]
    return np.array([zlib.crc32(text.tobytes()) % count for text in first_texts])
