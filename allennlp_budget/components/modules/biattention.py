"""BCN (McCann et al., 2017) from word vectors to logits."""

import math

import torch
from allennlp_models.classification import BiattentiveClassificationNetwork
from torch import Tensor

# Attention is computed for this many pairs of words at a time, which bounds its memory.
_MAX_PAIRS = 2**23


class BiattentiveNetwork(BiattentiveClassificationNetwork):  # type: ignore[misc]
    """The layers of allennlp-models' `bcn`, with a forward pass in which padding has no effect.

    On a text without padding the two give the same logits.
    """

    def __init__(self, **kwargs: object) -> None:
        super().__init__(**kwargs)
        # A softmax ignores a constant, so this bias could never learn.
        self._self_attentive_pooling_projection.bias = None

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        # Shape: (batch, words). Adding this to a score or a state rules the padding out.
        padding = torch.zeros_like(mask, dtype=vectors.dtype).masked_fill_(~mask, -math.inf)

        # Shape: (batch, words, encoder dim). Time is first in memory; the transposes keep it so.
        inputs = self._pre_encode_feedforward(vectors.transpose(0, 1)).transpose(0, 1)
        encoded = self._encoder(inputs, mask)
        context = _attend(encoded, padding)

        # Shape: (batch, words, integrator dim)
        states = self._integrator(_joined(encoded, context), mask)

        # Shape: (batch, 2, words): the weights of mean pooling and of self-attentive pooling
        salience = self._self_attentive_pooling_projection(states).squeeze(2)
        weights = torch.stack([padding, salience + padding], dim=1).softmax(2)

        # Shape: (batch, 4 * integrator dim)
        padding = padding.unsqueeze(2)
        pools = [(states + padding).amax(1), (states - padding).amin(1)]
        pooled = torch.cat([*pools, weights.bmm(states).flatten(1)], dim=1)
        logits: Tensor = self._output_layer(self._integrator_dropout(pooled))
        return logits


def _attend(encoded: Tensor, padding: Tensor) -> Tensor:
    keys = encoded.transpose(1, 2)
    contexts = [
        torch.baddbmm(padding.unsqueeze(1), queries, keys).softmax(2).bmm(encoded)
        for queries in encoded.split(max(1, _MAX_PAIRS // padding.numel()), dim=1)
    ]
    return contexts[0] if len(contexts) == 1 else torch.cat(contexts, dim=1)


def _joined(encoded: Tensor, context: Tensor) -> Tensor:
    # The widest tensor of the network is built with time first in memory, as the LSTM kernel
    # wants it, which saves a copy.
    encoded, context = encoded.transpose(0, 1), context.transpose(0, 1).contiguous()
    return torch.cat([encoded, encoded - context, encoded * context], dim=2).transpose(0, 1)
