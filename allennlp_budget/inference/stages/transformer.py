from collections.abc import Sequence

import numpy as np

from allennlp_budget.core.batch import Batch
from allennlp_budget.core.depth import Layered, States
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.joined import Joined
from allennlp_budget.inference.stages.stage import Costs, Output, Stage
from allennlp_budget.schema.formats import Tagged

_COST_OF_A_PIECE = 100
_PIECES_FOR_AN_EXAMPLE = 2


class StoredTransformerStage(Tagged, tag="transformer"):
    """`depth` is an exit's number of layers, or null for all the layers."""

    budget: float
    depth: int | None


class TransformerStage(Stage, stored_as=StoredTransformerStage):
    """The frozen encoder, or else the network, on the words that a budget keeps, up to an exit."""

    budget: float

    def __init__(self, parts: Joined, budget: float, depth: int | None = None) -> None:
        network = parts.encoder.network if parts.encoder else parts.network
        if not isinstance(network, Layered) or depth not in [None, *network.depths[:-1]]:
            raise ValueError("a stage needs a transformer or an exit that is not there")
        self._encoder, self._network = parts.encoder, network
        self.budget, self.depth = budget, depth
        self.name = f"{'encoder' if parts.encoder else 'network'}@{budget:g}"
        self.name += "" if depth is None else f":layer{depth}"
        self.title = "the frozen encoder" if parts.encoder else "the transformer"
        self.title += "" if depth is None else f" up to its layer {depth}"

    def run(self, batch: Batch, fragmenter: Fragmenter, states: States | None = None) -> Output:
        encoder = self._encoder
        fragments = encoder.cut(batch, fragmenter) if encoder else batch.cut(fragmenter)
        logits, states = self._network.up_to(fragments, self.depth, states)
        return Output(logits, fragments, states)

    def continues(self, earlier: Stage) -> bool:
        return isinstance(earlier, TransformerStage) and earlier.budget == self.budget

    def may_follow(self, earlier: Sequence[Stage]) -> bool:
        """A policy goes deeper at one budget, or reads at two through all the layers."""
        own = [each for each in earlier if isinstance(each, TransformerStage)]
        return all(map(self.continues, own)) or [each.depth for each in (*own, self)] == [None] * 2

    def costs(self, batch: Batch, output: Output) -> Costs:
        assert output.fragments is not None
        sizes = np.array(list(map(len, output.fragments.encodings)), float)
        share = 1 if self.depth is None else self.depth / self._network.depths[-1]
        return np.asarray(_COST_OF_A_PIECE * share * (sizes + _PIECES_FOR_AN_EXAMPLE))

    def stored(self) -> StoredTransformerStage:
        return StoredTransformerStage(self.budget, self.depth)

    @classmethod
    def load(cls, stored: StoredTransformerStage, parts: Joined) -> "TransformerStage":
        return cls(parts, stored.budget, stored.depth)
