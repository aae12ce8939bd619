"""Selectors that know nothing of the task. A learned one must beat them."""

import numpy as np
from allennlp.data import Vocabulary

from allennlp_budget.components.selectors.selector import RankingSelector, Selector
from allennlp_budget.core.scorer import FirstWords, RandomWords


@Selector.register("first_words")
class FirstWordsSelector(Selector):
    """Truncation. Registered as a `Selector` with name "first_words"."""

    def portable(self) -> FirstWords:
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

    def portable(self) -> RandomWords:
        return RandomWords(self._seed)


@Selector.register("random_ranking")
class RandomRankingSelector(RankingSelector):
    """The word types in a random order: one draw of the Monte-Carlo band in Chen et al. 2019.

    Registered as a `Selector` with name "random_ranking".

    # Parameters

    seed : `int`, optional (default = `0`)
    """

    def __init__(self, vocab: Vocabulary, seed: int = 0) -> None:
        super().__init__(vocab)
        self.rank(np.random.default_rng(seed).random(len(self.ranking.table), np.float32))
