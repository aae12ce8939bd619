import numpy as np
import torch
from allennlp.common import Registrable
from allennlp.data import Vocabulary

from allennlp_budget.selection.cut import Scores
from allennlp_budget.selection.lexicon import WordIds
from allennlp_budget.selection.scorer import Ranking
from allennlp_budget.selectors.stage import SelectorStage


class Selector(torch.nn.Module, Registrable):
    """Scores words, and nothing else. Its state is stored with the model's weights."""

    def score(self, word_ids: WordIds) -> Scores:
        """One score for each word of a text. Higher scores are read first."""
        raise NotImplementedError


class RankingSelector(Selector):
    """A selector with one score for each word type. It can also order the vocabulary."""

    def __init__(self, vocab: Vocabulary) -> None:
        super().__init__()
        rows = vocab.get_token_to_index_vocabulary("tokens")
        self._reserved_rows = [rows[vocab._padding_token], rows[vocab._oov_token]]
        self.rank(np.zeros(len(rows), np.float32))

    def rank(self, scores: Scores) -> None:
        """Take `scores` as the ranking. An unknown word comes last."""
        table = np.array(scores, np.float32)
        table[self._reserved_rows] = -np.inf
        self.ranking = Ranking(table)

    def score(self, word_ids: WordIds) -> Scores:
        return self.ranking.score(word_ids)

    def extend_vocab(self, vocab: Vocabulary, **_: object) -> None:
        """Called by `Model.extend_embedder_vocab`. Words never trained on are selected last."""
        added = vocab.get_vocab_size("tokens") - len(self.ranking.table)
        self.rank(np.pad(self.ranking.table, (0, added), constant_values=-np.inf))


class LearnedSelector(RankingSelector):
    """A selector that learns its ranking before the classifier is trained on fragments."""

    def learn(self, stage: SelectorStage) -> Scores:
        """One score for each row of the vocabulary."""
        raise NotImplementedError

    # The table is extra state, not a buffer, so that it stays on the CPU, where the cut runs.
    def get_extra_state(self) -> torch.Tensor:
        return torch.from_numpy(self.ranking.table)

    def set_extra_state(self, state: torch.Tensor) -> None:
        self.rank(state.cpu().numpy())
