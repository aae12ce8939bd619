"""Variational vocabulary dropout (Chen et al. 2019, section 3)."""

import math
from typing import Any, Optional

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.modules import TokenEmbedder
from allennlp.nn.regularizers import Regularizer
from torch import Tensor
from torch.nn.functional import embedding, softplus

from allennlp_budget.components.modules.ranked_embedding import RankedEmbedding

_K1, _K2, _K3 = 0.63576, 1.87320, 1.48695
_LOG_ALPHA_LIMIT = 10.0


def kl_divergence(log_alpha: Tensor) -> Tensor:
    """Eq. 7, for each row. The softplus is log(1 + 1/α)."""
    log_alpha = _clipped(log_alpha)
    return _K1 - _K1 * torch.sigmoid(_K2 + _K3 * log_alpha) + 0.5 * softplus(-log_alpha)


def _clipped(log_alpha: Tensor) -> Tensor:
    return log_alpha.clamp(-_LOG_ALPHA_LIMIT, _LOG_ALPHA_LIMIT)


@TokenEmbedder.register("vvd")
class VvdEmbedding(RankedEmbedding):
    """Learns a dropout ratio α for each word. A word that bears much noise matters little.

    Registered as a `TokenEmbedder` with name "vvd". In training a row W is scaled by a draw from
    N(1, α), and otherwise it is W. The model's `regularizer` must apply "vvd_kl" to `log_alpha`:
    without it nothing drives α up. The other parameters are those of `RankedEmbedding`.

    # Parameters

    threshold : `float`, optional
        Keep the words whose log α is below this (eq. 8).
    initial_log_alpha : `float`, optional (default = `-5.0`)
    by_length : `bool`, optional (default = `False`)
        Rank by |W|² / α, where the paper ranks by 1 / α. The noise is a multiple of W, so α does
        not say how much is lost when W is cut.
    """

    ranking_name = "vvd"

    def __init__(
        self,
        threshold: Optional[float] = None,
        initial_log_alpha: float = -5.0,
        by_length: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if threshold is not None and math.isnan(threshold):
            raise ConfigurationError("threshold must be a number, not NaN")
        self._threshold, self._by_length = threshold, by_length
        self.log_alpha = torch.nn.Parameter(torch.zeros(self.num_embeddings) + initial_log_alpha)

    def importance(self) -> Tensor:
        if not self._by_length:
            return -self.log_alpha
        return self.weight.square().sum(1).clamp(min=1e-30).log() - self.log_alpha

    def kept_rows(self) -> Tensor:
        kept = super().kept_rows()
        return kept if self._threshold is None else kept & (self.log_alpha < self._threshold).cpu()

    def forward(self, tokens: Tensor) -> Tensor:
        if not self.training:
            return super().forward(tokens)
        # Eq. 4: one z ~ N(1, α) for each word, drawn only for the batch's words. Noise for each
        # entry instead would leave a vector's pattern of sizes readable however large α grew.
        rows, places = tokens.unique(return_inverse=True)
        deviations = (0.5 * _clipped(self.log_alpha.index_select(0, rows))).exp().unsqueeze(1)
        noise = 1 + deviations * torch.randn_like(deviations)
        return embedding(places, super().forward(rows) * noise)

    def extend_vocab(self, *args: Any, **kwargs: Any) -> None:
        super().extend_vocab(*args, **kwargs)
        added = self.num_embeddings - len(self.log_alpha)
        if added:
            unproven = self.log_alpha.new_full([added], _LOG_ALPHA_LIMIT)
            self.log_alpha = torch.nn.Parameter(torch.cat([self.log_alpha.data, unproven]))


@Regularizer.register("vvd_kl")
class VvdKlRegularizer(Regularizer):
    """The KL term, summed over the words. Registered as a `Regularizer` with name "vvd_kl".

    # Parameters

    weight : `float`, optional (default = `0.0001`)
    """

    def __init__(self, weight: float = 1e-4) -> None:
        self._weight = weight

    def __call__(self, parameter: Tensor) -> Tensor:
        return self._weight * kl_divergence(parameter).sum()
