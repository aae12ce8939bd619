import numpy as np

from allennlp_budget.core.batch import Batch, Network
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.inference.folder import Files, arrays_in, file_of
from allennlp_budget.inference.stages.stage import Costs, Output, Stage
from allennlp_budget.schema.formats import Tagged

_FILE = "linear.npz"
_COST_OF_A_WORD = 0.02
_COST_IN_PIECES = 0.001


class StoredLinearStage(Tagged, tag="linear"):
    """Its arrays in linear.npz are key_steps, weights and bias."""


class LinearStage(Stage, stored_as=StoredLinearStage):
    """A weight for each n-gram of the whole text."""

    name = "linear"

    def __init__(self, model: NgramModel) -> None:
        self.model, self.outputs = model, max(2, len(model.bias))

    def run(self, batch: Batch, fragmenter: Fragmenter) -> Output:
        return Output(self.model.logits(fragmenter.known(batch.word_ids)))

    def costs(self, batch: Batch, fragmenter: Fragmenter) -> Costs:
        cost = _COST_IN_PIECES if fragmenter.pieces else _COST_OF_A_WORD
        return np.asarray(cost * batch.word_ids.lengths)

    def save(self, files: Files) -> StoredLinearStage:
        steps, weights = np.diff(self.model.keys, prepend=0), self.model.weights.astype(np.float16)
        files[_FILE] = file_of({"key_steps": steps, "weights": weights, "bias": self.model.bias})
        return StoredLinearStage()

    @classmethod
    def load(cls, stored: StoredLinearStage, files: Files, network: Network) -> "LinearStage":
        arrays = arrays_in(files[_FILE])
        return cls(NgramModel(arrays["key_steps"].cumsum(), arrays["weights"], arrays["bias"]))
