import math
from contextlib import AbstractContextManager
from typing import Any, Optional

import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder
from allennlp.nn import InitializerApplicator
from torch import Tensor

from allennlp_budget.components.models.word_model import WordModel, array_of
from allennlp_budget.components.modules.dense_lstm import DenseLstmEncoder
from allennlp_budget.components.modules.fast_reader import FastReader
from allennlp_budget.components.modules.initialization import initialize
from allennlp_budget.components.modules.losses import objective_of
from allennlp_budget.core.grouping import group_for_loop
from allennlp_budget.core.tables.weights import Layer


@Model.register("budget_lstm")
class BudgetedLstm(WordModel):
    """An encoder, max and mean pooling, and a linear layer.

    Registered as a `Model` with name "budget_lstm". The other parameters are those of
    `WordModel`.

    # Parameters

    encoder : `Seq2SeqEncoder`
        Its input size is the embedder's output size, so configs leave it out. With "lstm_jump" or
        "skim_rnn" the metrics include `share_read`.
    dropout : `float`, optional (default = `0.0`)
        Applied to the pooled states.
    initializer : `InitializerApplicator`, optional
    """

    _trains_fast_readers = True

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
        if isinstance(self.encoder, FastReader):
            self._group = group_for_loop
        self.dropout = torch.nn.Dropout(dropout)
        self.output_layer = torch.nn.Linear(2 * self.encoder.get_output_dim(), len(self.task.names))
        self._trace: Tensor | None = None
        initialize(self, initializer)

    def warming_up(self) -> AbstractContextManager[object]:
        if isinstance(self.encoder, FastReader):
            return self.encoder.reading_all()
        return super().warming_up()

    def _logits_among(self, outputs: Tensor) -> Tensor:
        width = len(self.task.names)
        self._trace = outputs[:, width:] if outputs.size(1) > width else None
        return outputs[:, :width]

    def loss(self, logits: Tensor, label: Tensor, weight: Tensor | None = None) -> Tensor:
        loss, trace, self._trace = super().loss(logits, label, weight), self._trace, None
        if trace is None:
            return loss
        assert isinstance(self.encoder, FastReader)
        rewards = objective_of(self.task).rewards(logits.detach(), label)
        return loss + self.encoder.penalty(trace, rewards).mean()

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        metrics = super().get_metrics(reset)
        if isinstance(self.encoder, FastReader):
            metrics["share_read"] = self.encoder.share_read(reset)
        return metrics

    def logits_of(self, vectors: Tensor, mask: Tensor) -> Tensor:
        if not (
            self.training and isinstance(self.encoder, FastReader) and self.encoder.is_skipping
        ):
            return self._pooled_logits(self.encoder(vectors, mask), mask)
        # The trace rides beside the logits while the batch is regrouped.
        states, trace = self.encoder.read(vectors, mask)
        return torch.cat([self._pooled_logits(states, mask), trace], dim=1)

    def table_layers(self) -> list[Layer] | None:
        if type(self.encoder) is not DenseLstmEncoder:
            return None
        # Torch makes an LSTM's weights as it runs, so their types are not known.
        directions: list[Any] = [self.encoder.forward_lstm, self.encoder.backward_lstm]
        return [
            Layer(
                "lstm",
                array_of(lstm.weight_ih_l0.view(4, lstm.hidden_size, -1)),
                array_of((lstm.bias_ih_l0 + lstm.bias_hh_l0).view(4, -1)),
                is_backward,
                array_of(lstm.weight_hh_l0.view(4, lstm.hidden_size, -1)),
            )
            for is_backward, lstm in enumerate(filter(None, directions))
        ]

    def _weights_by_layer(self) -> Tensor:
        # The last layer reads both directions' largest states, and then both their means.
        weights = self.output_layer.weight
        directions = 1 + self.encoder.is_bidirectional()
        return weights.view(len(weights), 2, directions, -1).transpose(1, 2).flatten(1)

    def _pooled_logits(self, states: Tensor, mask: Tensor) -> Tensor:
        is_word = mask.unsqueeze(2)
        # Shape: (batch, encoder dim)
        largest = states.masked_fill(~is_word, -math.inf).amax(1)
        mean = (states * is_word).sum(1) / is_word.sum(1)
        logits: Tensor = self.output_layer(self.dropout(torch.cat([largest, mean], dim=1)))
        return logits
