from collections.abc import Sequence

import numpy as np
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfTransformer

from allennlp_budget.fitting.corpus import Corpus, content_key
from allennlp_budget.components.selectors.phase import SelectorPhase
from allennlp_budget.components.selectors.selector import LearnedRanking, Selector
from allennlp_budget.components.selectors.stored_array import StoredArray
from allennlp_budget.core.cut import Scores
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.scorer import Scorer

# One occurrence's effect on the model has the power 1. More favours rarer words, which repeat
# each other less, and validates better at small budgets.
_RARITY = 1.5
# A word's worth to a vocabulary is one occurrence's effect, times this power of its texts.
_COMMONNESS = 0.25


@Selector.register("linear")
class LinearSelector(LearnedRanking):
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

    def __init__(self, vocab: Vocabulary, l2: float = 5.0, folds: int = 5) -> None:
        super().__init__(vocab)
        if not (l2 > 0 and folds >= 1):
            raise ConfigurationError(
                f"l2 must be above 0 and folds at least 1, not {l2} and {folds}"
            )
        self._l2 = l2
        self._folds = folds
        self.worth = StoredArray(np.zeros(0, np.float32), optional=True)
        """Format version 1 has none, and orders its vocabulary by frequency."""

    def word_scores(self, phase: SelectorPhase) -> Scores:
        corpus = phase.corpus
        [scores] = self._tables(corpus, [np.ones(len(corpus.labels), bool)])
        if not corpus.task.pairs:  # A pair's label lies in how its sides differ, not in its words.
            counts = corpus.word_counts()
            idf = TfidfTransformer().fit(counts).idf_
            worth = scores.clip(min=0) * idf ** (1 - _RARITY) * counts.getnnz(0) ** _COMMONNESS
            self.worth.array = np.asarray(worth, np.float32)
        return scores

    def vocabulary_scores(self) -> Scores | None:
        if not len(worth := self.worth.array):
            return None
        table = self.ranking.table
        return np.where(np.isneginf(table), table, np.pad(worth, (0, len(table) - len(worth))))

    def for_training(self, corpus: Corpus) -> Scorer:
        if self._folds == 1:
            return self
        folds = corpus.folds(self._folds)
        tables = self._tables(corpus, [folds != fold for fold in range(self._folds)])
        for table in tables:
            table[self._reserved_rows] = -np.inf
        by_key = {
            content_key(side): tables[fold]
            for example, fold in zip(corpus.examples, folds, strict=True)
            for side in example
        }
        return _OutOfFold(by_key, self.ranking.table)

    def _tables(self, corpus: Corpus, parts: Sequence[NDArray[np.bool_]]) -> list[Scores]:
        """A ranking from each part of the corpus."""
        tfidf = TfidfTransformer(sublinear_tf=True)
        features, targets = tfidf.fit_transform(corpus.word_counts()), corpus.targets()
        tables, costs = [], corpus.weights()
        for part in parts:
            if (targets[part] == targets[part][:1]).all():  # A fold of a very small corpus.
                tables.append(self.ranking.table.copy())
                continue
            model = corpus.task.linear_model(self._l2)
            weights = np.atleast_2d(model.fit(features[part], targets[part], costs[part]).coef_)
            tables.append(
                np.asarray(np.linalg.norm(weights, axis=0) * tfidf.idf_**_RARITY, np.float32)
            )
        return tables


class _OutOfFold:
    def __init__(self, by_key: dict[int, Scores], other: Scores) -> None:
        self._by_key = by_key
        self._other = other

    def score(self, texts: Packed) -> Scores:
        scores = [self._by_key.get(content_key(text), self._other)[text] for text in texts.split()]
        return Packed.of(scores).values
