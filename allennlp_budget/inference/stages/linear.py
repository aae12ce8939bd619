import numpy as np

from allennlp_budget.core.batch import Batch
from allennlp_budget.core.depth import States
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.joined import Joined
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.inference.explaining import Weights
from allennlp_budget.inference.stages.stage import Costs, Output, Stage
from allennlp_budget.schema.export_format import LINEAR
from allennlp_budget.schema.formats import Tagged
from allennlp_budget.schema.tasks.task import Logits

_COST_OF_A_WORD = 0.02


class StoredLinearStage(Tagged, tag="linear"):
    """Its arrays in linear.npz are key_steps, weights, bias and perhaps masses."""


class LinearStage(Stage, stored_as=StoredLinearStage):
    """A weight for each n-gram of the whole text."""

    name, title = "linear", "a linear model with a weight for each word and short phrase"

    def __init__(self, model: NgramModel) -> None:
        self.model = model

    def run(self, batch: Batch, fragmenter: Fragmenter, states: States | None = None) -> Output:
        logits = self.model.logits(fragmenter.known(batch.word_ids), batch.spellings(fragmenter))
        return Output(batch.discounted(logits, fragmenter))

    def word_weights(
        self, batch: Batch, fragmenter: Fragmenter, directions: Logits, lexicon: Lexicon
    ) -> Weights:
        """They are exact: with the bias, a text's add up to its logits."""
        own = batch.discounted(directions.copy(), fragmenter)
        spellings = batch.spellings_by_word(fragmenter)
        return self.model.word_shares(fragmenter.known(batch.word_ids), spellings, own)

    def costs(self, batch: Batch, output: Output) -> Costs:
        return np.asarray(_COST_OF_A_WORD * batch.word_ids.lengths)

    def stored(self) -> StoredLinearStage:
        return StoredLinearStage()

    @classmethod
    def load(cls, stored: StoredLinearStage, parts: Joined) -> "LinearStage":
        if parts.linear is None:
            raise KeyError(LINEAR)
        return cls(parts.linear)
