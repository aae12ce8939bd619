"""Selectors that know nothing of the task. A learned one must beat them."""

import numpy as np

from allennlp_budget.components.selectors.selector import RankingSelector, Selector
from allennlp_budget.core.cut import Scores
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.scorer import FirstWords, RandomWords
from allennlp_budget.fitting.corpus import Corpus


@Selector.register("first_words")
class FirstWordsSelector(Selector):
    """Truncation. Registered as a `Selector` with name "first_words"."""

    def unfitted(self, rows: int, lexicon: Lexicon) -> FirstWords:
        return FirstWords()


@Selector.register("random_words")
class RandomWordsSelector(Selector):
    """Random words. Registered as a `Selector` with name "random_words".

    # Parameters

    seed : `int`, optional (default = `0`)
        With the text's own words it fixes the draw, so a text always gets the same fragment.
    """

    def __init__(self, seed: int = 0) -> None:
        super().__init__()
        self._seed = seed

    def unfitted(self, rows: int, lexicon: Lexicon) -> RandomWords:
        return RandomWords(self._seed)


@Selector.register("random_ranking")
class RandomRankingSelector(RankingSelector):
    """The word types in a random order: one draw of the Monte-Carlo band in Chen et al. 2019.

    Registered as a `Selector` with name "random_ranking".

    # Parameters

    seed : `int`, optional (default = `0`)
    """

    def __init__(self, seed: int = 0) -> None:
        super().__init__()
        self._seed = seed

    def word_scores(self, corpus: Corpus) -> Scores:
        return np.random.default_rng(self._seed).random(corpus.rows, np.float32)
