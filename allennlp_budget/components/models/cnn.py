import math
from typing import Any, Optional

import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules.seq2vec_encoders import CnnEncoder
from allennlp.nn import InitializerApplicator
from torch import Tensor
from torch.nn.functional import linear, pad

from allennlp_budget.components.models.word_model import WordModel, array_of
from allennlp_budget.components.modules.initialization import initialize
from allennlp_budget.core.tables.weights import Layer


@Model.register("budget_cnn")
class BudgetedCnn(WordModel):
    """The CNN of Kim (2014). Registered as a `Model` with name "budget_cnn".

    The other parameters are those of `WordModel`.

    # Parameters

    num_filters : `int`
        For each width.
    filter_widths : `list[int]`, optional (default = `[3, 4, 5]`)
    with_bag : `bool`, optional (default = `False`)
        Add the sum of the words' vectors, over the root of their number, to the pooled features.
        Max pooling heeds one place for each filter; the sum lets many weak hints add up.
    dropout : `float`, optional (default = `0.0`)
        Applied to the pooled features.
    initializer : `InitializerApplicator`, optional
    """

    def __init__(
        self,
        vocab: Vocabulary,
        num_filters: int,
        filter_widths: Optional[list[int]] = None,
        with_bag: bool = False,
        dropout: float = 0.0,
        initializer: Optional[InitializerApplicator] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        widths = tuple(filter_widths or [3, 4, 5])
        self._margin = max(widths) // 2
        self.encoder = CnnEncoder(self.embedder.get_output_dim(), num_filters, widths)
        self.dropout = torch.nn.Dropout(dropout)
        self.with_bag = with_bag
        width = self.encoder.get_output_dim() + with_bag * self.embedder.get_output_dim()
        self.output_layer = torch.nn.Linear(width, len(self.task.names))
        initialize(self, initializer)

    def logits_of(self, vectors: Tensor, mask: Tensor) -> Tensor:
        features = self._pooled_responses(vectors, mask)
        if self.with_bag:  # The padding's vectors are zero.
            bag = vectors.sum(1) / mask.sum(1, keepdim=True).sqrt()
            features = torch.cat([features, bag], dim=1)
        logits: Tensor = self.output_layer(self.dropout(features))
        return logits

    def table_layers(self) -> list[Layer]:
        layers = []
        for filters in self.encoder._convolution_layers:
            assert filters.bias is not None
            bias = pad(filters.bias.unsqueeze(0), (0, 0, 0, filters.kernel_size[0] - 1))
            weights = array_of(filters.weight.permute(2, 0, 1))
            layers.append(Layer("convolution", weights, array_of(bias), self._margin))
        if self.with_bag:
            weights = array_of(self.output_layer.weight[None, :, self.encoder.get_output_dim() :])
            layers.append(Layer("bag", weights, 0 * weights[:, :, 0]))
        return layers

    def _pooled_responses(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """Give what `self.encoder` would, with zero vectors on both sides of each fragment.

        One product of each word with every filter's every position is two or three times as quick
        as torch's convolution, which compiles a kernel for each new shape of a batch.
        """
        layers = self.encoder._convolution_layers
        filters = torch.cat([layer.weight.permute(2, 0, 1).flatten(0, 1) for layer in layers])
        # The margins let the widest filter fit even a one-word fragment.
        margins = 0, 0, 0, 0, self._margin, self._margin
        # Shape: (words, batch, filters), for each position of each width in turn
        products = linear(pad(vectors.transpose(0, 1), margins), filters)
        by_position = iter(products.split(layers[0].out_channels, dim=2))
        is_padding = ~pad(mask, (2 * self._margin, 0), value=True).T.unsqueeze(2)
        pooled = []
        for layer in layers:
            width = layer.kernel_size[0]
            windows = len(products) - width + 1
            responses = next(by_position)[:windows]
            for position in range(1, width):
                responses = responses + next(by_position)[position : position + windows]
            largest = responses.masked_fill(is_padding[width - 1 :], -math.inf).max(0).values
            pooled.append(largest + layer.bias)
        return torch.cat(pooled, dim=1).relu()
