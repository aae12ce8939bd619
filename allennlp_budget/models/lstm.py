import math
from typing import Any, Optional

import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder
from allennlp.nn import InitializerApplicator
from torch import Tensor

from allennlp_budget.models.budgeted import BudgetedModel
from allennlp_budget.modules.initialization import initialize


@Model.register("budget_lstm")
class BudgetedLstm(BudgetedModel):
    """An encoder, max and mean pooling, and a linear layer.

    Registered as a `Model` with name "budget_lstm". The other parameters are those of
    `BudgetedModel`.

    # Parameters

    encoder : `Seq2SeqEncoder`
        Its input size is the embedder's output size, so configs leave it out.
    dropout : `float`, optional (default = `0.0`)
        Applied to the pooled states.
    initializer : `InitializerApplicator`, optional
    """

    def __init__(
        self,
        vocab: Vocabulary,
        encoder: Lazy[Seq2SeqEncoder],
        dropout: float = 0.0,
        initializer: Optional[InitializerApplicator] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.encoder = self._encoder_over(encoder, self.embedder.get_output_dim())
        self.dropout = torch.nn.Dropout(dropout)
        self.output_layer = torch.nn.Linear(2 * self.encoder.get_output_dim(), len(self.labels))
        initialize(self, initializer)

    def _logits(self, vectors: Tensor, mask: Tensor) -> Tensor:
        # Shape: (batch, words, encoder dim)
        states = self.encoder(vectors, mask)
        is_word = mask.unsqueeze(2)
        # Shape: (batch, encoder dim)
        largest = states.masked_fill(~is_word, -math.inf).amax(1)
        mean = (states * is_word).sum(1) / is_word.sum(1)
        logits: Tensor = self.output_layer(self.dropout(torch.cat([largest, mean], dim=1)))
        return logits
