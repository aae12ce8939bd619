from collections.abc import Sequence
from typing import Any

import torch
from allennlp.common import FromParams
from allennlp.data import Vocabulary
from torch import Tensor

from allennlp_budget.components.models.piece_batches import (
    mean_state,
    run_in_batches,
    safely_padded,
)
from allennlp_budget.components.models.pretrained import (
    encoder_at,
    pieces_of,
    pretrained_source,
    tokenizer_at,
)
from allennlp_budget.components.readers.header import task_in
from allennlp_budget.core.batch import Fragments
from allennlp_budget.core.pieces import Encoding
from allennlp_budget.fitting.dense_head import Head
from allennlp_budget.fitting.hinge import Matrix


class FrozenEncoder(torch.nn.Module, FromParams):
    """A pretrained encoder that is never trained, with an SVM on its states as a head.

    It is a word model's `frozen_encoder`, and the teacher "frozen_encoder" fits the head. That
    reads the mean states of the middle layer and the last, which alone has lost some wording.

    # Parameters

    model_name : `str`
        A Hugging Face encoder: its name on the hub, or its folder.
    max_pieces : `int`, optional
        The most pieces to read of a text, if fewer than the encoder could. The selector chooses.
    from_archive : `bool`, optional (default = `False`)
        Loading an archive sets it, and then `model_name` is not opened.
    """

    def __init__(
        self, vocab: Vocabulary, model_name: str, max_pieces: Any = None, from_archive: bool = False
    ) -> None:
        super().__init__()
        with pretrained_source(vocab, model_name, from_archive) as source:
            tokenizer = tokenizer_at(source, needs_encoder=True)
            built = encoder_at(source, load_weights=not from_archive)
        self.transformer: Any = built.float()
        if hasattr(self.transformer, "pooler"):
            self.transformer.pooler = None
        pieces = pieces_of(tokenizer, self.transformer, None, 1)
        if max_pieces is not None and not (type(max_pieces) is int and max_pieces > pieces.window):
            pieces = pieces_of(tokenizer, self.transformer, max_pieces, 1)
        self.pieces = pieces
        width, labels = 2 * self.transformer.config.hidden_size, len(task_in(vocab).names)
        self.head = torch.nn.Linear(width, labels)
        self.requires_grad_(False).eval()
        if not from_archive:
            self.settle_padding()

    def settle_padding(self) -> None:
        self.pieces = safely_padded(self)

    def train(self, mode: bool = True) -> "FrozenEncoder":
        return super().train(False)

    def states_of(self, piece_ids: Tensor, mask: Tensor) -> Tensor:
        """From two of (batch, pieces) to (batch, 2 * dim). Each half has length 1."""
        layers = self.transformer(
            piece_ids, attention_mask=mask, output_hidden_states=True, return_dict=True
        ).hidden_states
        return torch.cat([mean_state(layers[at], mask) for at in (len(layers) // 2, -1)], 1)

    def logits_of(self, piece_ids: Tensor, mask: Tensor, type_ids: Tensor) -> Tensor:
        logits: Tensor = self.head(self.states_of(piece_ids, mask))
        return logits

    @torch.inference_mode()
    def states(self, encodings: Sequence[Encoding]) -> Matrix:
        found = run_in_batches(self, lambda ids, mask, _: self.states_of(ids, mask), encodings)
        return found.float().cpu().numpy()

    def classify_cut(self, fragments: Fragments) -> Tensor:
        states = torch.from_numpy(self.states(fragments.encodings))
        logits: Tensor = self.head(states.to(self.head.weight.device))
        return logits

    def take_head(self, head: Head) -> None:
        self.head.weight.copy_(torch.from_numpy(head.weights.T))
        self.head.bias.copy_(torch.from_numpy(head.bias))
