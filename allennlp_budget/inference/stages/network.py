import numpy as np

from allennlp_budget.core.batch import Batch, Network
from allennlp_budget.core.depth import States
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.joined import Joined
from allennlp_budget.inference.stages.stage import Costs, Output, Stage
from allennlp_budget.schema.formats import Tagged

_COST_OF_AN_EXAMPLE = 2


class StoredNetworkStage(Tagged, tag="network"):
    budget: float


class NetworkStage(Stage, stored_as=StoredNetworkStage):
    """The model's network, on the words that a budget keeps."""

    most_in_a_policy = 2
    budget: float

    def __init__(self, network: Network, budget: float, discounts: bool = True) -> None:
        self.network, self.budget, self.name = network, budget, f"network@{budget:g}"
        self._discounts = discounts

    def run(self, batch: Batch, fragmenter: Fragmenter, states: States | None = None) -> Output:
        fragments = batch.cut(fragmenter)
        logits = self.network(fragments)
        return Output(
            batch.discounted(logits, fragmenter) if self._discounts else logits, fragments
        )

    def costs(self, batch: Batch, output: Output) -> Costs:
        assert output.fragments is not None
        sizes = batch.per_example(output.fragments.kept.lengths)
        return np.asarray(np.add(sizes, _COST_OF_AN_EXAMPLE), float)

    def stored(self) -> StoredNetworkStage:
        return StoredNetworkStage(self.budget)

    @classmethod
    def load(cls, stored: StoredNetworkStage, parts: Joined) -> "NetworkStage":
        return cls(parts.network, stored.budget)
