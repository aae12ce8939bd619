import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from allennlp_budget.schema.tasks.task import Logits

# Keeps the weights finite where the logits make no mistake.
_RIDGE = 0.02


def fitted_weights(logits: list[Logits], truths: NDArray[np.int64]) -> list[float]:
    """The non-negative weights under which the sum of the logits gives the best likelihood.

    A truth below 0 is a label that no logit stands for.
    """
    # Shape: (texts, labels, stages)
    stacked = np.stack(logits, axis=2)[truths >= 0].astype(np.float64)
    at_truth = np.arange(len(stacked)), truths[truths >= 0]

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        log_probs = log_softmax(stacked @ weights, axis=1)
        slopes = np.einsum("tl,tls->s", np.exp(log_probs), stacked) - stacked[at_truth].sum(0)
        return _RIDGE * weights @ weights - log_probs[at_truth].sum(), slopes + 2 * _RIDGE * weights

    start, bounds = np.ones(len(logits)), [(1e-3, None)] * len(logits)
    return [round(each, 4) for each in minimize(loss, start, jac=True, bounds=bounds).x.tolist()]
