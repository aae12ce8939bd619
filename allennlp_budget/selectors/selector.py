from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import torch
from allennlp.common import Registrable
from allennlp.data import Vocabulary
from allennlp.models import Model

from allennlp_budget.selection.cut import Scores
from allennlp_budget.selection.lexicon import WordIds
from allennlp_budget.selection.scorer import Ranking

if TYPE_CHECKING:
    from allennlp_budget.models.budgeted import BudgetedModel


class Selector(torch.nn.Module, Registrable):
    """Scores words, and nothing else. Its state is stored with the model's weights."""

    def score(self, word_ids: WordIds) -> Scores:
        """One score for each word of a text. Higher scores are read first."""
        raise NotImplementedError


class LearnedSelector(Selector):
    """A selector that learns a ranking, before the classifier is trained on fragments."""

    def __init__(self, vocab: Vocabulary) -> None:
        super().__init__()
        self.ranking = Ranking(np.zeros(vocab.get_vocab_size("tokens"), np.float32))

    def fit(self, classifier: "BudgetedModel", train: Callable[[Model], object]) -> None:
        """Learn `self.ranking`. `train` runs a trainer on a model, over the whole texts."""
        raise NotImplementedError

    def score(self, word_ids: WordIds) -> Scores:
        return self.ranking.score(word_ids)

    # The table is extra state, not a buffer, so that it stays on the CPU, where the cut runs.
    def get_extra_state(self) -> torch.Tensor:
        return torch.from_numpy(self.ranking.table)

    def set_extra_state(self, state: torch.Tensor) -> None:
        self.ranking = Ranking(state.cpu().numpy().copy())

    def extend_vocab(self, vocab: Vocabulary, **_: object) -> None:
        """Called by `Model.extend_embedder_vocab`. Words never trained on are selected last."""
        added = vocab.get_vocab_size("tokens") - len(self.ranking.table)
        self.ranking = Ranking(np.pad(self.ranking.table, (0, added), constant_values=-np.inf))
