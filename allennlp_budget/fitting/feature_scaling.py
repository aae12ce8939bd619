"""Factors on the square of each feature's size, for each label, from the training texts' counts.

Throughout, `counts` is (features, 1): how many texts hold each feature. `label_counts` is
(features, labels): how many of those have each label.
"""

import numpy as np

from allennlp_budget.fitting.hinge import Matrix

# A feature that more than this share of the texts hold begins to stand in for the bias.
_COMMON = 0.5


def naive_bayes_ratios(counts: Matrix, label_counts: Matrix) -> Matrix:
    """Give the size of each feature's log-count ratio (Wang and Manning 2012, eq. 2)."""
    with_label = label_counts + 1
    without_label = np.maximum(counts - label_counts, 0) + 1
    ratios = with_label / without_label
    ratios *= without_label.sum(0) / with_label.sum(0)
    return np.asarray(np.abs(np.log(ratios)))


def taper_common_features(
    factors: Matrix, counts: Matrix, label_counts: Matrix, targets: Matrix
) -> None:
    """Shrink, in place, the factors of the features that most texts hold.

    A feature that nearly every text holds, such as a signature, would take over the bias, and a new
    text without it would lose that. So it shrinks as the texts that lack it get fewer, unless to
    lack it tells the label.
    """
    texts = len(targets)
    is_common = counts[:, 0] > _COMMON * texts
    lacking = np.maximum(1 - counts[is_common] / texts, 0)
    label_shares = targets.mean(0)
    covariances = label_counts[is_common] / texts - (1 - lacking) * label_shares
    variances = lacking * (1 - lacking) * label_shares * (1 - label_shares)
    r_squared = np.divide(
        covariances**2, variances, out=np.zeros_like(covariances), where=variances > 0
    )
    taper = (lacking / (1 - _COMMON)) ** 2
    factors[is_common] *= np.maximum(taper, r_squared).clip(max=1)
