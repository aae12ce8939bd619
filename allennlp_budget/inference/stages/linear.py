import numpy as np

from allennlp_budget.core.batch import Batch
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.parts import LINEAR
from allennlp_budget.inference.explaining import Weights
from allennlp_budget.inference.stages.stage import Costs, Output, Stage
from allennlp_budget.schema.formats import Tagged
from allennlp_budget.schema.tasks.task import Logits

_COST_OF_A_WORD = 0.02


class StoredLinearStage(Tagged, tag="linear"):
    """Its arrays in linear.npz are key_steps, weights, bias and perhaps masses."""


class LinearStage(Stage):
    """A weight for each n-gram of the whole text or, at a `budget`, of its fragment."""

    role = LINEAR
    title = "a linear model with a weight for each word and short phrase"

    def __init__(self, model: NgramModel, budget: float | None = None) -> None:
        self.model = model
        self.budget = budget
        self.name = LINEAR if budget is None else f"{LINEAR}@{budget:g}"

    def run(self, batch: Batch, fragmenter: Fragmenter) -> Output:
        if self.budget is None:
            words = fragmenter.known(batch.word_ids)
            logits = self.model.logits(words, batch.spellings(fragmenter))
            return Output(batch.discounted(logits, fragmenter))
        fragments = batch.cut(fragmenter)
        logits = self.model.logits(fragments.word_ids, batch.spellings(fragmenter, fragments.kept))
        return Output(batch.discounted(logits, fragmenter, fragments.word_ids), fragments)

    def word_weights(
        self, batch: Batch, fragmenter: Fragmenter, directions: Logits, lexicon: Lexicon
    ) -> Weights:
        """They are exact: with the bias, a text's add up to its logits."""
        weights = np.zeros(len(batch.word_ids.values))
        kept = Packed(np.arange(len(weights)), batch.word_ids.lengths)
        if self.budget is not None:
            kept = batch.cut(fragmenter).kept
        words = fragmenter.known(batch.word_ids).at(kept)
        spellings = batch.spellings_by_word(fragmenter).take(kept.values)
        discounted = batch.discounted(directions.copy(), fragmenter, words)
        weights[kept.values] = self.model.word_shares(words, spellings, discounted)
        return weights

    def costs(self, batch: Batch, output: Output) -> Costs:
        return np.asarray(_COST_OF_A_WORD * batch.word_ids.lengths)

    def stored(self) -> StoredLinearStage:
        return StoredLinearStage()
