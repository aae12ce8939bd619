"""The policies that are worth testing, from the safest to the cheapest.

A good policy loses a text in hundreds, so counting lost texts would only find the luckiest. Instead
each stage gets a smooth curve: the chance, at each lead, that the best policy answers otherwise.
A poor order can cost speed, and never the promise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from allennlp_budget.evaluation.promises.candidates import Sample
from allennlp_budget.evaluation.promises.chains import Chain, chains_of
from allennlp_budget.inference.cascade import Policy
from allennlp_budget.schema.tasks.class_task import ClassTask
from allennlp_budget.schema.tasks.task import Logits

_FIRST_THRESHOLDS = np.geomspace(0.05, 16, 64)
# A later stage's is lower by one of these times the log of how much more the next stage costs.
_TILTS = np.array([0, 0.25, 0.5, 1])
_LEAST_SAVING = 1.15  # From one policy to the next. Each further test is a chance to fail.
_Z = 1.645
_NONE_EXPECTED = 0.1  # Of the certifying texts. A safer policy would get no better bound.

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Proposal:
    policy: Policy
    cost: float
    expected_drop: float
    """In points."""


def proposals_of(
    sample: Sample, certifying_texts: int, whole_weights: Sequence[float] | None = None
) -> list[Proposal]:
    """The first is the most accurate policy, from which every drop is measured."""
    chains = chains_of(sample, whole_weights)
    best = chains[0]
    first = Proposal(best.policy(), float(sum(each.costs.mean() for each in best.links)), 0.0)
    if not certifying_texts:
        return [first]
    probs = sample.task.probs(sample.answered_by(first.policy))
    risks = {chain: _risks(sample.task, chain, best, probs) for chain in chains}
    tried = [_tried(chain, risks) for chain in chains]
    owners = [(chain, row) for chain, (own, _) in zip(chains, tried, strict=True) for row in own]
    costs, changes, drops = np.concatenate([figures for _, figures in tried]).T
    bounds = drops + _Z * np.sqrt(changes / certifying_texts)

    kept: list[Proposal] = []
    least = np.inf
    for at in np.lexsort([bounds, costs]):
        if costs[at] >= first.cost:
            break
        if bounds[at] < least:
            least = bounds[at]
            is_safest = changes[at] * certifying_texts < _NONE_EXPECTED
            if not kept or costs[at] >= _LEAST_SAVING * kept[-1].cost or is_safest:
                chain, thresholds = owners[at]
                drop = round(100 * float(drops[at]), 4)
                kept.append(Proposal(chain.policy(thresholds), float(costs[at]), drop))
            if is_safest:
                break
    return [first, *reversed(kept)]


def _tried(chain: Chain, risks: dict[Chain, Values]) -> tuple[Values, Values]:
    """For each policy on a chain: its thresholds; and its mean cost, change and drop."""
    links = chain.links
    prices = np.log([each.costs.mean() + 1e-9 for each in links[1:]])
    tilts = (
        _TILTS[:, None] * (prices - prices[:1]) if len(links) > 2 else np.zeros((1, len(prices)))
    )
    firsts = _FIRST_THRESHOLDS if len(links) > 1 else np.zeros(1)
    # Shape: (policies, stages - 1)
    thresholds = (firsts[:, None, None] - tilts).reshape(len(firsts) * len(tilts), len(prices))
    thresholds = thresholds[(thresholds > 0).all(1)]
    # Shape: (policies, texts)
    is_open = np.ones((len(thresholds), len(chain.leads)), bool)
    costs, changed = np.zeros(len(thresholds)), np.zeros((len(thresholds), 2))
    for link, own in zip(links, [*thresholds.T, np.zeros(1)], strict=True):
        costs += is_open @ link.costs
        is_reached = is_open.any(1)
        goes_on = is_open & (link.leads < own[:, None])
        changed += (is_open & ~goes_on) @ risks[link]
        is_open = goes_on
    # Where no text reaches the last stage, a shorter chain does the same.
    return thresholds[is_reached], np.column_stack([costs, changed])[is_reached] / len(chain.leads)


def _risks(task: ClassTask, chain: Chain, best: Chain, probs: Logits) -> Values:
    """(texts, 2): the chance that stopping here changes the answer, and the accuracy it loses.

    What a change loses is read from the best policy's probabilities, which need no label.
    """
    if chain is best:
        return np.zeros((len(probs), 2))
    differs = (chain.answers != best.answers).reshape(len(probs), -1).any(1)
    lost = len(probs) * max(
        0, task.expected(best.answers, probs) - task.expected(chain.answers, probs)
    )
    return np.outer(_curve(chain.leads, differs), [1, (lost + 1) / (differs.sum() + 2)])


def _curve(leads: Values, differs: NDArray[np.bool_]) -> Any:
    """A logistic regression on the lead, which starts from the stage's own chance of error."""
    features, usual = np.column_stack([np.ones(len(leads)), leads]), np.array([0.0, -1.0])
    weights, ridge = usual, np.diag([0.5, 0.1])
    for _ in range(12):  # Newton's method, with short steps.
        chances = expit(features @ weights)
        slopes = features.T @ (chances - differs) + ridge @ (weights - usual)
        curvature = (features.T * chances * (1 - chances)) @ features + ridge
        step = np.linalg.solve(curvature, slopes)
        weights = weights - step / max(1, np.abs(step).max())
    return expit(features @ weights)
