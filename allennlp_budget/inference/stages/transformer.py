import numpy as np

from allennlp_budget.core.batch import Batch
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.parts import TRANSFORMER, Transformer
from allennlp_budget.inference.stages.stage import Costs, Output, Stage
from allennlp_budget.schema.formats import Tagged

_COST_OF_A_PIECE = 100
_PIECES_FOR_AN_EXAMPLE = 2


class StoredTransformerStage(Tagged, tag="transformer"):
    """In format version 2, `depth` may be an exit's number of layers. Null is all the layers."""

    budget: float
    depth: int | None = None


class TransformerStage(Stage):
    """The transformer, on the words that a budget keeps."""

    role = TRANSFORMER
    budget: float

    def __init__(self, transformer: Transformer, budget: float, depth: int | None = None) -> None:
        self._transformer = transformer
        self.budget = budget
        self.depth = depth
        self.name = f"{'encoder' if transformer.is_frozen else 'network'}@{budget:g}"
        self.title = "the frozen encoder" if transformer.is_frozen else "the transformer"
        if depth is not None:
            if transformer.exits is None or depth not in transformer.exits.depths:
                raise ValueError("a stage needs an exit that is not there")
            self.name += f":layer{depth}"
            self.title += f" up to its layer {depth}"

    def run(self, batch: Batch, fragmenter: Fragmenter) -> Output:
        fragments = self._transformer.cut(batch, fragmenter)
        if (exits := self._transformer.exits) is not None:
            return Output(exits.logits(fragments, self.depth), fragments)
        return Output(self._transformer.network(fragments), fragments)

    def costs(self, batch: Batch, output: Output) -> Costs:
        assert output.fragments is not None
        sizes = np.array(list(map(len, output.fragments.encodings)), float)
        return np.asarray(_COST_OF_A_PIECE * (sizes + _PIECES_FOR_AN_EXAMPLE))

    def stored(self) -> StoredTransformerStage:
        return StoredTransformerStage(self.budget, self.depth)
