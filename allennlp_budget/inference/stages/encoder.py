import numpy as np

from allennlp_budget.core.batch import Batch
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.joined import Encoder, Joined
from allennlp_budget.inference.stages.stage import Costs, Output, Stage
from allennlp_budget.schema.export_format import ENCODER_GRAPH
from allennlp_budget.schema.formats import Tagged

_COST_OF_A_PIECE = 100


class StoredEncoderStage(Tagged, tag="encoder"):
    budget: float


class EncoderStage(Stage, stored_as=StoredEncoderStage):
    """A frozen encoder and its head, on the words that a budget keeps."""

    budget: float

    def __init__(self, encoder: Encoder, budget: float) -> None:
        self.encoder, self.budget, self.name = encoder, budget, f"encoder@{budget:g}"

    def run(self, batch: Batch, fragmenter: Fragmenter) -> Output:
        fragments = self.encoder.cut(batch, fragmenter)
        return Output(self.encoder.network(fragments), fragments)

    def costs(self, batch: Batch, fragmenter: Fragmenter) -> Costs:
        encodings = self.encoder.cut(batch, fragmenter).encodings
        return np.array([_COST_OF_A_PIECE * len(each) for each in encodings], float)

    def stored(self) -> StoredEncoderStage:
        return StoredEncoderStage(self.budget)

    @classmethod
    def load(cls, stored: StoredEncoderStage, parts: Joined) -> "EncoderStage":
        if parts.encoder is None:
            raise KeyError(ENCODER_GRAPH)
        return cls(parts.encoder, stored.budget)
