"""One-sided confidence bounds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, ndtri

from allennlp_budget.inference.abstention import RISK
from allennlp_budget.schema.tasks.class_task import ClassTask
from allennlp_budget.schema.tasks.task import Codes


def upper_loss(
    task: ClassTask, best: Codes, other: Codes, truths: Codes, also_lost: float = 0
) -> float:
    """On how much lower the metric is for the `other` answers than for the `best`.

    The bound takes `also_lost` more of the texts to have been lost.
    """
    gaps = task.measure(best, truths) - task.measure(other, truths)
    if task.is_exclusive:
        won = (gaps < 0).sum()
        lost = min(len(gaps) - won, (gaps > 0).sum() + np.ceil(also_lost - 1e-9))
        return float(upper_drop(lost, won, len(gaps)))
    # Micro-F1 is a ratio, and has no exact bound. This is the normal one, widened until it is as
    # wide as Poisson's exact one on a count of texts, each of which loses all its labels.
    hits, sizes = task.tallies(best, truths).sum(0) + 1e-9
    one = (2 - hits / sizes) / sizes * max(1, truths.sum() / len(truths))
    spread = np.hypot(np.linalg.norm(gaps) / len(gaps), one)
    return float(gaps.mean() + also_lost / len(gaps) + 1.5 * one + ndtri(1 - RISK) * spread)


def upper_share(count: Any, total: Any, risk: float = RISK) -> NDArray[np.float64]:
    """Clopper and Pearson's."""
    found = betaincinv(count + 1, np.maximum(total - count, 1e-9), 1 - risk)
    return np.where(count < total, found, 1.0)


def upper_drop(lost: Any, won: Any, texts: int, risk: float = RISK) -> NDArray[np.float64]:
    """On the share of texts that a policy loses, less the share that it wins.

    It combines the two shares' exact bounds as Zou and Donner (2008) do, and is exact if none is
    won. tests/evaluation/test_bounds.py sums its chance of failing over all outcomes.
    """
    down, up = lost / texts, won / texts
    above = upper_share(lost, texts, risk) - down
    below = up - (1 - upper_share(texts - won, texts, risk))
    # A text that is lost cannot be won too, which widens the spread of the difference.
    tie = np.sqrt(down * up / np.maximum((1 - down) * (1 - up), 1e-12))
    return np.asarray(down - up + np.sqrt(above**2 + below**2 + 2 * tie * above * below))
