from dataclasses import replace
from typing import Literal

import numpy as np

from allennlp_budget.core.batch import Batch, Network
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.parts import WORD_NETWORK
from allennlp_budget.core.tables.network import TableNetwork
from allennlp_budget.inference.stages.stage import Costs, Output, Stage
from allennlp_budget.schema.formats import Tagged

_WORDS_IN_AN_EXAMPLE = 2
"""The last layer costs about as much as so many further words."""


class StoredNetworkStage(Tagged, tag="network"):
    budget: float


class NetworkStage(Stage):
    """The network that reads words, on those that a budget keeps.

    It is less sure where many words are unknown: those of the text, or those of the fragment, as
    `discounts_by` says. With None its logits stay its own.
    """

    role = WORD_NETWORK
    title = "the neural network"
    budget: float

    def __init__(
        self,
        network: Network,
        budget: float,
        is_student: bool = False,
        discounts_by: Literal["text", "fragment"] | None = "text",
    ) -> None:
        self.network = network
        self.budget = budget
        self.name = f"{'small' if is_student else 'network'}@{budget:g}"
        self.discounts_by = discounts_by
        self.cost_of_a_word = network.cost_of_a_word if isinstance(network, TableNetwork) else 1.0
        if is_student:
            self.title = "the small network that the transformer taught"
            self.most_in_a_policy = 1

    def run(self, batch: Batch, fragmenter: Fragmenter) -> Output:
        if fragmenter.pieces is not None:  # A student has no window to fit.
            fragmenter = replace(fragmenter, pieces=None)
        fragments = batch.cut(fragmenter)
        logits = self.network(fragments)
        if self.discounts_by is not None:
            words = fragments.word_ids if self.discounts_by == "fragment" else None
            logits = batch.discounted(logits, fragmenter, words)
        return Output(logits, fragments)

    def costs(self, batch: Batch, output: Output) -> Costs:
        assert output.fragments is not None
        sizes = batch.per_example(output.fragments.kept.lengths)
        return np.asarray(self.cost_of_a_word * (sizes + _WORDS_IN_AN_EXAMPLE))

    def stored(self) -> StoredNetworkStage:
        return StoredNetworkStage(self.budget)
