"""The parts of a model that give logits. There are three roles, and each is optional."""

from dataclasses import dataclass, replace
from typing import Final

from allennlp_budget.core.batch import Batch, Fragments, Network
from allennlp_budget.core.budget import Budget
from allennlp_budget.core.exits import Exits
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.core.pieces import Pieces

LINEAR: Final = "linear"
WORD_NETWORK: Final = "word_network"
TRANSFORMER: Final = "transformer"
ROLES: Final = LINEAR, WORD_NETWORK, TRANSFORMER
"""In order of cost."""


@dataclass(frozen=True)
class Transformer:
    """A network that reads word pieces."""

    network: Network
    pieces: Pieces
    is_frozen: bool = False
    """A frozen encoder stands beside a word network, whose dials know nothing of its pieces."""
    exits: Exits | None = None

    def cut(self, batch: Batch, fragmenter: Fragmenter) -> Fragments:
        """Give the fragments that it reads, each of which fits its window."""
        return batch.cut(within_window(fragmenter, self.pieces) if self.is_frozen else fragmenter)


def within_window(fragmenter: Fragmenter, pieces: Pieces) -> Fragmenter:
    """A word has at least one piece, so those past the window's size need never be encoded."""
    budget = Budget(fragmenter.budget.fraction, min(fragmenter.budget.cap, pieces.window))
    return replace(fragmenter, budget=budget, pieces=pieces)


@dataclass(frozen=True)
class Parts:
    """Each gives logits of its own. Only a policy weighs them."""

    linear: NgramModel | None = None
    word_network: Network | None = None
    transformer: Transformer | None = None

    @property
    def has_student(self) -> bool:
        """Whether the word network is one that a fine-tuned transformer has taught."""
        return bool(self.word_network and self.transformer and not self.transformer.is_frozen)

    def use_threads(self, count: int) -> int:
        """Let the dearest part use so many cores, and give how many batches should run at once."""
        dearest = self.transformer.network if self.transformer else self.word_network
        return count if dearest is None else dearest.use_threads(count)
