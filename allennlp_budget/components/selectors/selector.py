from collections.abc import Sequence

import numpy as np
import torch
from allennlp.common import Registrable
from allennlp.data import Vocabulary

from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.components.selectors.phase import SelectorPhase
from allennlp_budget.components.selectors.stored_array import StoredArray
from allennlp_budget.core.cut import Scores
from allennlp_budget.core.lexicon import WordIds
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.scorer import Ranking, Scorer
from allennlp_budget.core.threshold import quantiles_of


class Selector(torch.nn.Module, Registrable):
    """Scores words, and nothing else. Its state is stored with the model's weights."""

    def __init__(self) -> None:
        super().__init__()
        self.quantiles = StoredArray(quantiles_of(np.zeros(0, np.float32)))

    def score(self, texts: Packed) -> Scores:
        """One score for each word of the texts in turn. Higher scores are read first."""
        scorer = self.portable()
        if scorer is None:
            raise NotImplementedError
        return scorer.score(texts)

    def portable(self) -> Scorer | None:
        """The same scores without torch, for an export. A selector without them has `score`."""
        return None

    def calibrate(self, texts: Sequence[WordIds]) -> None:
        """Note how the scores of typical texts are spread, for the threshold cut."""
        self.quantiles.array = quantiles_of(self.score(Packed.of(texts)))

    def for_training(self, corpus: Corpus) -> Scorer:
        """What scores the texts of `corpus` when they are made into training fragments."""
        return self


class LearnedSelector(Selector):
    """A selector that has a phase of its own, before the classifier is trained on fragments."""

    def learn(self, phase: SelectorPhase) -> None:
        raise NotImplementedError


class RankingSelector(Selector):
    """A selector with one score for each word type. It can also order the vocabulary."""

    def __init__(self, vocab: Vocabulary) -> None:
        super().__init__()
        rows = vocab.get_token_to_index_vocabulary("tokens")
        self._reserved_rows = [rows[vocab._padding_token], rows[vocab._oov_token]]
        self.table = StoredArray(np.zeros(len(rows), np.float32))
        self.rank(self.table.array)

    @property
    def ranking(self) -> Ranking:
        return Ranking(self.table.array)

    def rank(self, scores: Scores) -> None:
        """Take `scores` as the ranking. An unknown word comes last."""
        self.table.array = np.array(scores, np.float32)
        self.table.array[self._reserved_rows] = -np.inf

    def portable(self) -> Ranking:
        return self.ranking

    def extend_vocab(self, vocab: Vocabulary, **_: object) -> None:
        """Called by `Model.extend_embedder_vocab`. Words never trained on are selected last."""
        added = vocab.get_vocab_size("tokens") - len(self.ranking.table)
        self.rank(np.pad(self.ranking.table, (0, added), constant_values=-np.inf))


class LearnedRanking(RankingSelector, LearnedSelector):
    def learn(self, phase: SelectorPhase) -> None:
        self.rank(self.word_scores(phase))

    def word_scores(self, phase: SelectorPhase) -> Scores:
        """One score for each row of the vocabulary."""
        raise NotImplementedError
