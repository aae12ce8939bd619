from dataclasses import replace

from allennlp_budget.core.batch import Batch, Network
from allennlp_budget.core.depth import States
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.joined import Joined
from allennlp_budget.inference.stages.network import NetworkStage
from allennlp_budget.inference.stages.stage import Costs, Output, Stage
from allennlp_budget.schema.export_format import SMALL_GRAPH
from allennlp_budget.schema.formats import Tagged


class StoredSmallStage(Tagged, tag="small"):
    budget: float


class SmallStage(Stage, stored_as=StoredSmallStage):
    """The network that a transformer has taught. It reads words, so it has no window to fit."""

    title = "the small network that the transformer taught"
    budget: float

    def __init__(self, network: Network, budget: float) -> None:
        self._own, self.budget = NetworkStage(network, budget), budget
        self.name = f"small@{budget:g}"

    def run(self, batch: Batch, fragmenter: Fragmenter, states: States | None = None) -> Output:
        return self._own.run(batch, replace(fragmenter, pieces=None))

    def costs(self, batch: Batch, output: Output) -> Costs:
        return self._own.costs(batch, output)

    def stored(self) -> StoredSmallStage:
        return StoredSmallStage(self.budget)

    @classmethod
    def load(cls, stored: StoredSmallStage, parts: Joined) -> "SmallStage":
        if parts.small is None:
            raise KeyError(SMALL_GRAPH)
        return cls(parts.small, stored.budget)
