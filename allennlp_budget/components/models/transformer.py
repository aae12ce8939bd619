from typing import Any

import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules.seq2vec_encoders import ClsPooler
from allennlp.modules.token_embedders import PretrainedTransformerEmbedder
from torch import Tensor

from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.components.models.pretrained import (
    encoder_at,
    pieces_of,
    pretrained_source,
    tokenizer_at,
)


@Model.register("budget_transformer")
class BudgetedTransformer(PieceModel):
    """A pretrained encoder, with a new linear layer on its first piece's state.

    Registered as a `Model` with name "budget_transformer". The other parameters are those of
    `PieceModel` and `BudgetedModel`.

    # Parameters

    model_name : `str`
        A Hugging Face encoder: its name on the hub, or its folder.
    max_pieces : `int`, optional
        The window, if it is to be smaller than the encoder's.
    from_archive : `bool`, optional (default = `False`)
        Loading an archive sets it, and then `model_name` is not opened.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        model_name: str,
        max_pieces: Any = None,
        from_archive: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        with pretrained_source(vocab, model_name, from_archive) as source:
            tokenizer = tokenizer_at(source, needs_encoder=True)
            encoder_at(source, load_weights=not from_archive)  # The embedder copies this one.
            self.encoder = PretrainedTransformerEmbedder(source)
        self.transformer.float()
        if hasattr(self.transformer, "pooler"):  # Nothing would train it.
            self.transformer.pooler = None
        pieces = pieces_of(tokenizer, self.transformer, max_pieces, len(self.sides))
        self._has_types = pieces.sides > 1 and "token_type_ids" in tokenizer.model_input_names
        self.pooler = ClsPooler(self.encoder.get_output_dim())
        self.output_layer = torch.nn.Linear(self.encoder.get_output_dim(), len(self.task.names))
        self.take_pieces(pieces, from_archive)

    @property
    def transformer(self) -> Any:
        return self.encoder.transformer_model

    def logits_of(self, piece_ids: Tensor, mask: Tensor, type_ids: Tensor) -> Tensor:
        # Shape: (batch, pieces, encoder dim)
        states = self.encoder(piece_ids, mask.bool(), type_ids if self._has_types else None)
        logits: Tensor = self.output_layer(self.pooler(states))
        return logits
