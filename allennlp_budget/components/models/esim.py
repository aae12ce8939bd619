from typing import Any, Optional

import torch
from allennlp.common import Lazy
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.modules import FeedForward, Seq2SeqEncoder, TextFieldEmbedder
from allennlp.modules.matrix_attention import DotProductMatrixAttention
from allennlp.nn import Activation, InitializerApplicator
from allennlp_models.pair_classification.models import ESIM
from torch import Tensor

from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.components.modules.initialization import initialize


@Model.register("budget_esim")
class BudgetedEsim(WordModel):
    """allennlp-models' ESIM, for sentence pairs. The budget applies to each side.

    Registered as a `Model` with name "budget_esim". The other parameters are those of
    `WordModel`.

    # Parameters

    encoder : `Seq2SeqEncoder`
        Runs over each side's vectors. Configs leave out its input size.
    inference_encoder : `Seq2SeqEncoder`
        Runs after the two sides are aligned. Configs leave out its input size.
    hidden_dim : `int`
        The size of the projection before it, and of the hidden layer after it.
    dropout : `float`, optional (default = `0.0`)
    initializer : `InitializerApplicator`, optional
    """

    reads_pairs = True

    def __init__(
        self,
        vocab: Vocabulary,
        encoder: Lazy[Seq2SeqEncoder],
        inference_encoder: Lazy[Seq2SeqEncoder],
        hidden_dim: int,
        dropout: float = 0.0,
        initializer: Optional[InitializerApplicator] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        dim = self.embedder.get_output_dim()
        encoder_ = self._encoder_over(encoder, dim)
        inference = self._encoder_over(inference_encoder, hidden_dim)
        relu, linear = Activation.by_name("relu")(), Activation.by_name("linear")()
        self.network = ESIM(
            vocab=vocab,
            text_field_embedder=_GivenVectors(dim),
            encoder=encoder_,
            matrix_attention=DotProductMatrixAttention(),
            projection_feedforward=FeedForward(4 * encoder_.get_output_dim(), 1, hidden_dim, relu),
            inference_encoder=inference,
            output_feedforward=FeedForward(4 * inference.get_output_dim(), 1, hidden_dim, relu),
            output_logit=FeedForward(hidden_dim, 1, len(self.task.names), linear),
            dropout=dropout,
        )
        initialize(self, initializer)

    def logits_of(self, *sides: Tensor) -> Tensor:
        premise, hypothesis = (
            {"tokens": {"vectors": vectors, "mask": mask}}
            for vectors, mask in (sides[:2], sides[2:])
        )
        logits: Tensor = self.network(premise, hypothesis)["label_logits"]
        return logits


class _GivenVectors(TextFieldEmbedder):
    """Stands in for ESIM's embedder, since the words are embedded before they are padded."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self._dim = dim

    def get_output_dim(self) -> int:
        return self._dim

    def forward(self, text_field_input: TextFieldTensors, *_: Any, **__: Any) -> torch.Tensor:
        return text_field_input["tokens"]["vectors"]
