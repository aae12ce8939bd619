from typing import Any, Optional

from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import FeedForward, Maxout, Seq2SeqEncoder
from allennlp.modules.text_field_embedders import BasicTextFieldEmbedder
from allennlp.modules.token_embedders import PassThroughTokenEmbedder
from allennlp.nn import InitializerApplicator
from torch import Tensor

from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.components.modules.biattention import BiattentiveNetwork
from allennlp_budget.components.modules.initialization import initialize


@Model.register("budget_bcn")
class BudgetedBcn(WordModel):
    """The biattentive classification network. Registered as a `Model` with name "budget_bcn".

    Each part's input size follows from the part before it, so configs leave it out. The other
    parameters are those of `WordModel`.

    # Parameters

    pre_encode_feedforward : `FeedForward`
        Applied to each word's vector.
    encoder : `Seq2SeqEncoder`
        Runs before the biattention.
    integrator : `Seq2SeqEncoder`
        Runs after it.
    maxout_dims : `list[int]`
        The hidden layers of the maxout network. Its last layer has one unit for each label.
    maxout_pool_size : `int`, optional (default = `4`)
    maxout_dropout : `list[float]`, optional
        One rate for each hidden layer. The default is no dropout.
    integrator_dropout : `float`, optional (default = `0.0`)
        Applied to the pooled states.
    initializer : `InitializerApplicator`, optional
    """

    def __init__(
        self,
        vocab: Vocabulary,
        pre_encode_feedforward: Lazy[FeedForward],
        encoder: Lazy[Seq2SeqEncoder],
        integrator: Lazy[Seq2SeqEncoder],
        maxout_dims: list[int],
        maxout_pool_size: int = 4,
        maxout_dropout: Optional[list[float]] = None,
        integrator_dropout: float = 0.0,
        initializer: Optional[InitializerApplicator] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        dim = self.embedder.get_output_dim()
        feedforward = pre_encode_feedforward.construct(input_dim=dim)
        encoder_ = self._encoder_over(encoder, feedforward.get_output_dim())
        integrator_ = self._encoder_over(integrator, 3 * encoder_.get_output_dim())
        self.network = BiattentiveNetwork(
            # It checks its output's size against the labels, which a regression lacks.
            vocab=Vocabulary(tokens_to_add={"labels": self.task.names}),
            text_field_embedder=BasicTextFieldEmbedder({"tokens": PassThroughTokenEmbedder(dim)}),
            embedding_dropout=0.0,
            pre_encode_feedforward=feedforward,
            encoder=encoder_,
            integrator=integrator_,
            integrator_dropout=integrator_dropout,
            output_layer=Maxout(
                input_dim=4 * integrator_.get_output_dim(),
                num_layers=len(maxout_dims) + 1,
                output_dims=[*maxout_dims, len(self.task.names)],
                pool_sizes=maxout_pool_size,
                dropout=[*(maxout_dropout or [0.0] * len(maxout_dims)), 0.0],
            ),
        )
        initialize(self, initializer)

    def logits_of(self, vectors: Tensor, mask: Tensor) -> Tensor:
        logits: Tensor = self.network(vectors, mask)
        return logits
