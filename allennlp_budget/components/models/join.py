from collections.abc import Sequence

import numpy as np
import torch
from allennlp.common import FromParams
from allennlp.common.checks import ConfigurationError
from numpy.typing import NDArray

from allennlp_budget.components.selectors.stored_array import StoredArray
from allennlp_budget.evaluation.likelihood import fitted_weights
from allennlp_budget.schema.tasks.class_task import ClassTask
from allennlp_budget.schema.tasks.task import Codes, Logits

_HALF_AT = 2000
_MOST_UNPROVEN_SHARE = 0.15


class Join(torch.nn.Module, FromParams):
    """Makes a model's answer, at every budget, a weighted sum of its parts' logits.

    It is the model's `join`. The parts are the linear stage, the network and any frozen encoder.
    The weights are fitted on validation data when training ends. Until then the network answers.

    # Parameters

    network_share : `float`, optional (default = `0.4`)
        The network's share of the say, against the linear stage's, before validation data has
        spoken. A network needs more texts than an SVM, so it has half this share at 2,000.
    """

    def __init__(self, network_share: float = 0.4) -> None:
        super().__init__()
        if not 0 <= network_share <= 1:
            raise ConfigurationError(f"network_share must be from 0 to 1, not {network_share}")
        self._share = network_share
        self.light_weights = StoredArray(np.zeros(0))
        self.weights = StoredArray(np.zeros(0))
        self.with_encoder = StoredArray(np.zeros(0))
        """The weights that held-out folds gave the linear stage and the encoder."""

    def start(self, linear: Logits, network: Logits, texts: int) -> None:
        """From the two parts' logits for some of the `texts` training texts.

        The linear stage is calibrated and the network is not, so it is put on the same scale.
        """
        share = self._share * texts / (texts + _HALF_AT)
        light = _sharing(linear, network, share)
        self.light_weights.array = light
        if with_encoder := self.with_encoder.array.tolist():
            self.weights.array = np.append(light * with_encoder[0], with_encoder[1])

    def fit(self, task: ClassTask, parts: Sequence[Logits], truths: Codes) -> None:
        """On texts that no part has seen."""
        wanted = task.certain(truths)
        for stored in self.light_weights, self.weights:
            if start := stored.array.tolist():
                stored.array = np.array(fitted_weights(task, parts[: len(start)], wanted, start))
        # Likelihood can favour a network that makes the answers surer, and no more often right.
        linear, network, *_ = parts
        own, modest = self.light_weights.array, _sharing(linear, network, _MOST_UNPROVEN_SHARE)
        joined, alone = (task.answers(e) for e in (own[0] * linear + own[1] * network, linear))
        gains = task.measure(joined, truths) - task.measure(alone, truths)
        if gains.sum() <= np.linalg.norm(gains) and own[1] / own[0] > modest[1] / modest[0]:
            total = modest[0] * linear + modest[1] * network
            [scale] = fitted_weights(task, [total], wanted, [1.0])
            self.light_weights.array = scale * modest


def _sharing(linear: Logits, network: Logits, share: float) -> NDArray[np.float64]:
    """The weights that give the network this share of the logits' spread."""
    spreads = [float(each.std(1).mean()) + 1e-6 for each in (linear, network)]
    return np.array([1 - share, share * spreads[0] / spreads[1]])
