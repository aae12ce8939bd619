"""The objective under which a selector and the classifier learn together (Parvez et al., 3.2)."""

import math

import torch
from allennlp.data import TextFieldTensors
from allennlp.models import Model
from allennlp.training.metrics import Average
from torch import Tensor
from torch.nn.functional import pad

from allennlp_budget.components.modules.scoring_network import ScoringNetwork
from allennlp_budget.components.selectors.phase import GatedClassifier
from allennlp_budget.schema.rows import Row

# λ1 follows the gap between the selected fraction and its target: it moves for good by the first
# gain, and for one step by the second, which damps its swing. Both are costs of a whole text, so
# that they suit texts of any length.
_LASTING_GAIN = 0.003
_MOMENTARY_GAIN = 0.5


def expected_penalty(probs: Tensor, mask: Tensor, sparsity: float, continuity: float) -> Tensor:
    """E[φ(z)] for each text, where φ(z) = λ1 Σ z_k + λ2 Σ |z_k - z_(k-1)|.

    The z_k are independent, so the expectation is exact and adds no noise to the gradient.
    """
    left, right = probs[:, :-1], probs[:, 1:]
    changes = (left + right - 2 * left * right) * mask[:, 1:]
    return sparsity * (probs * mask).sum(1) + continuity * changes.sum(1)


class JointObjective(Model):
    """Draws z ~ P(z | x), and gives the classifier's loss on that fragment plus φ(z).

    The classifier sees only the packed fragment. To reach the selector, each kept word's vector
    is multiplied by p / p, with the divisor held constant. The value is unchanged, and the
    expected gradient of p is the first-order effect of the word's presence on its own text's loss.
    """

    sparsity: Tensor

    def __init__(
        self,
        classifier: GatedClassifier,
        selector: ScoringNetwork,
        sparsity: float,
        continuity: float,
        target: float | None,
    ) -> None:
        super().__init__(classifier.vocab)
        # First, so that its parameters are named "selector..." even if the classifier holds them.
        self.selector = selector
        self.classifier = classifier
        start = min(target or 0.5, 0.95)
        torch.nn.init.constant_(selector.unit.bias, math.log(start / (1 - start)))
        # A buffer, so that checkpoints hold it. Jsonnet gives 0.0 as the integer 0.
        self.register_buffer("sparsity", torch.tensor(float(sparsity)))
        self._least_sparsity = sparsity
        self._continuity = continuity
        self._target = target
        self._selected = Average()

    def forward(  # type: ignore[override]
        self,
        label: Tensor,
        record: list[Row] | None = None,
        probs: Tensor | None = None,
        weight: Tensor | None = None,
        **texts: TextFieldTensors,
    ) -> dict[str, Tensor]:
        wanted = label if probs is None else probs
        # Shape: (batch * sides, words)
        sides = self.classifier.word_ids_of(texts)
        width = max(side.size(1) for side in sides)
        word_ids = torch.stack([pad(s, (0, width - s.size(1))) for s in sides], 1).flatten(0, 1)
        mask = word_ids != 0
        # The floor keeps 1 / p finite for a word that is kept only because none was drawn.
        probs = self.selector(word_ids, mask).sigmoid().clamp(min=1e-6)
        kept = self._draw(probs.detach(), mask)

        gates = probs[kept]
        logits = self.classifier.classify_gated(word_ids, kept, gates / gates.detach(), record)

        sparsity = self._steered_sparsity(probs.detach(), mask)
        penalty = expected_penalty(probs, mask, sparsity, self._continuity).sum() / len(label)
        return {"loss": self.classifier.loss(logits, wanted, weight) + penalty}

    def get_regularization_penalty(self) -> Tensor | None:
        return self.classifier.get_regularization_penalty()

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        return {"selected": self._selected.get_metric(reset), "sparsity": self.sparsity.item()}

    def _draw(self, probs: Tensor, mask: Tensor) -> Tensor:
        """Sample z. A text keeps at least the word that came nearest, and at most `max_words`."""
        margins = (probs - torch.rand_like(probs)).masked_fill(~mask, -math.inf)
        kept = margins > 0
        if margins.size(1):
            kept |= mask & (margins == margins.amax(1, keepdim=True))
        return kept & (kept.cumsum(1) <= self.classifier.budget.max_words)

    def _steered_sparsity(self, probs: Tensor, mask: Tensor) -> float:
        """λ1 for this step. Steering only adds to it: a reward would favour the commonest words."""
        words = int(mask.sum())
        selected = probs[mask].mean().item() if words else 0.0
        self._selected(selected)  # Every worker must call it in every step.
        if not words:
            return 0.0
        if self._target is None:
            return self.sparsity.item()
        gap = (selected - self._target) * len(mask) / words
        self.sparsity.add_(_LASTING_GAIN * gap).clamp_(min=self._least_sparsity)
        return max(self._least_sparsity, self.sparsity.item() + _MOMENTARY_GAIN * gap)
