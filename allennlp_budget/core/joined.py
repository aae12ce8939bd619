"""The network, the linear stage and a frozen encoder, as one classifier of fragments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from allennlp_budget.core.batch import Batch, Fragments, Network
from allennlp_budget.core.budget import Budget
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.core.pieces import Pieces
from allennlp_budget.schema.tasks.task import Logits


@dataclass(frozen=True)
class Encoder:
    """A transformer beside a network that reads words."""

    network: Network
    pieces: Pieces

    def cut(self, batch: Batch, fragmenter: Fragmenter) -> Fragments:
        return batch.cut(within_window(fragmenter, self.pieces))


def within_window(fragmenter: Fragmenter, pieces: Pieces) -> Fragmenter:
    """A word has at least one piece, so those past the window's size need never be encoded."""
    budget = Budget(fragmenter.budget.fraction, min(fragmenter.budget.cap, pieces.window))
    return replace(fragmenter, budget=budget, pieces=pieces)


@dataclass(frozen=True)
class Joined:
    """Its logits are a weighted sum of its parts'. Each part sees the fragment, and no more."""

    network: Network
    linear: NgramModel | None = None
    light_weights: Sequence[float] = ()
    """Of the linear stage and the network. Without them the network answers alone."""
    encoder: Encoder | None = None
    weights: Sequence[float] = ()
    """Of those two and the encoder."""
    small: Network | None = None
    """What a transformer, as the network, has taught. Only a policy can ask it."""

    def __post_init__(self) -> None:
        sizes = len(self.light_weights), len(self.weights)
        wanted = [(2, 3)] if self.encoder else [(0, 0), (2, 0)]
        if sizes not in wanted or (self.light_weights and self.linear is None):
            raise ValueError("the join's weights do not fit its parts")

    def light(self) -> "Joined":
        return replace(self, encoder=None, weights=())

    def parts(self, fragments: Fragments) -> list[Logits]:
        """Each one's logits, in the order of the weights."""
        assert self.linear is not None
        batch, fragmenter = fragments.batch, fragments.fragmenter
        spellings = batch.spellings(fragmenter, fragments.kept)
        logits = [self.linear.logits(fragments.word_ids, spellings), self.network(fragments)]
        logits = [batch.discounted(each, fragmenter, fragments.word_ids) for each in logits]
        if self.encoder is not None:
            logits.append(self.encoder.network(self.encoder.cut(batch, fragmenter)))
        return logits

    def __call__(self, fragments: Fragments) -> Logits:
        if not self.light_weights:
            return self.network(fragments)
        weights = np.array(self.weights or self.light_weights, np.float32)
        return np.asarray(sum(map(np.multiply, weights, self.parts(fragments))))

    def use_threads(self, count: int) -> int:
        return (self.encoder.network if self.encoder else self.network).use_threads(count)
