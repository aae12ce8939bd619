import math
from typing import Any, Optional

import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.nn import InitializerApplicator
from torch import Tensor

from allennlp_budget.components.models.word_model import WordModel, array_of
from allennlp_budget.components.modules.initialization import initialize
from allennlp_budget.components.modules.recurrence import recurrence
from allennlp_budget.core.tables.weights import GATE_LIMIT, Layer
from allennlp_budget.schema.checks import checked_count


@Model.register("budget_gated")
class BudgetedGated(WordModel):
    """A gated recurrence in each direction: `state = keep * state + add`.

    Registered as a `Model` with name "budget_gated". Both `keep` and `add` are the tanh of a linear
    layer over the word's vector alone, so a prediction looks them up and multiplies no matrix for a
    word. `keep` may be negative, which lets "not" flip the state. The last layer reads each
    direction's largest, mean and last state. The other parameters are those of `WordModel`.

    # Parameters

    hidden_size : `int`, optional (default = `64`)
        The channels of each direction. The kernel takes 64 at a time.
    dropout : `float`, optional (default = `0.0`)
        Applied to the pooled states.
    initializer : `InitializerApplicator`, optional
    """

    def __init__(
        self,
        vocab: Vocabulary,
        hidden_size: Any = 64,
        dropout: float = 0.0,
        initializer: Optional[InitializerApplicator] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self._size = checked_count(hidden_size, "hidden_size")
        dim = self.embedder.get_output_dim()
        self._directions = [torch.nn.Linear(dim, 2 * self._size) for _ in range(2)]
        self.gates = torch.nn.ModuleList(self._directions)
        with torch.no_grad():
            for gates in self._directions:  # Their memories start from short to long.
                gates.bias[: self._size] = torch.linspace(0.3, 2.5, self._size)
                gates.bias[self._size :] = 0
        self.dropout = torch.nn.Dropout(dropout)
        self.output_layer = torch.nn.Linear(6 * self._size, len(self.task.names))
        initialize(self, initializer)

    def logits_of(self, vectors: Tensor, mask: Tensor) -> Tensor:
        # Shape: (words, batch, 1)
        is_word = mask.T.unsqueeze(2)
        lengths = mask.sum(1)
        texts = torch.arange(len(mask), device=mask.device)
        features = []
        for is_backward, gates in enumerate(self.gates):
            # With both at zero, the padding has no state, and passes none on.
            keep, add = (gates(vectors.transpose(0, 1)).tanh() * is_word).chunk(2, dim=2)
            states = recurrence(GATE_LIMIT * keep, add, bool(is_backward))
            largest = states.masked_fill(~is_word, -math.inf).max(0).values
            last = states[0] if is_backward else states[lengths - 1, texts]
            features += [largest, states.sum(0) / lengths.unsqueeze(1), last]
        logits: Tensor = self.output_layer(self.dropout(torch.cat(features, dim=1)))
        return logits

    def table_layers(self) -> list[Layer]:
        return [
            Layer(
                "gated",
                array_of(gates.weight.view(2, self._size, -1)),
                array_of(gates.bias.view(2, -1)),
                is_backward,
            )
            for is_backward, gates in enumerate(self._directions)
        ]
