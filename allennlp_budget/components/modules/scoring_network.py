import torch
from allennlp.modules import Seq2SeqEncoder, TokenEmbedder
from torch import Tensor


class ScoringNetwork(torch.nn.Module):
    """From word ids to each word's log-odds of being read. Without an encoder it has no context."""

    def __init__(self, vectors: TokenEmbedder, encoder: Seq2SeqEncoder | None = None) -> None:
        super().__init__()
        self.vectors = vectors
        self.encoder = encoder
        self.unit = torch.nn.Linear((encoder or vectors).get_output_dim(), 1)

    def forward(self, word_ids: Tensor, mask: Tensor) -> Tensor:
        # Shape: (batch, words, dim)
        states = self.vectors(word_ids)
        if self.encoder is not None:
            states = self.encoder(states, mask)
        scores: Tensor = self.unit(states).squeeze(2)
        return scores
