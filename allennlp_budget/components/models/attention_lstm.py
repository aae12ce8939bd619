import math
from typing import Any, Optional

import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder
from allennlp.nn import InitializerApplicator
from allennlp.nn.util import weighted_sum
from torch import Tensor

from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.components.modules.initialization import initialize


@Model.register("budget_attention_lstm")
class BudgetedAttentionLstm(WordModel):
    """An encoder, additive self-attention over its states, and a linear layer.

    Registered as a `Model` with name "budget_attention_lstm". Its parameters are those of
    "budget_lstm".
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
        dim = self.encoder.get_output_dim()
        self.salience = torch.nn.Sequential(
            torch.nn.Linear(dim, dim), torch.nn.Tanh(), torch.nn.Linear(dim, 1, bias=False)
        )
        self.head = torch.nn.Sequential(
            torch.nn.Dropout(dropout), torch.nn.Linear(dim, len(self.task.names))
        )
        initialize(self, initializer)

    def logits_of(self, vectors: Tensor, mask: Tensor) -> Tensor:
        # Shape: (batch, words, encoder dim)
        states = self.encoder(vectors, mask)
        # Shape: (batch, words)
        weights = self.salience(states).squeeze(2).masked_fill(~mask, -math.inf).softmax(1)
        logits: Tensor = self.head(weighted_sum(states, weights))
        return logits
