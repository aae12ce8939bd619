"""The policies that are worth testing, from the safest to the cheapest.

A good policy loses a text in hundreds, so counting lost texts would only find the luckiest. Instead
each stage gets a smooth curve: the chance, at each lead, that the best policy answers otherwise.
A poor order can cost speed, and never the promise.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from allennlp_budget.evaluation.platt import platt_scaling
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
# The slope and bias of a curve start from the stage's own chance of error.
_PRIOR = -1.0, 0.0
_PRECISIONS = 0.1, 0.5

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Proposal:
    """A policy, with its mean cost and what the choosing texts say that it loses."""

    policy: Policy
    cost: float
    expected_drop: float
    """In points."""


def proposals_of(
    sample: Sample, certifying_texts: int, whole_weights: Sequence[float] | None = None
) -> list[Proposal]:
    """Give the policies to test. The first is the most accurate, and drops are measured from it."""
    chains = chains_of(sample, whole_weights)
    best = chains[0]
    first = Proposal(best.policy(), float(sum(link.costs.mean() for link in best.links)), 0.0)
    if not certifying_texts:
        return [first]
    probs = sample.task.probs(sample.answered_by(first.policy))
    risks = {chain: _risks(sample.task, chain, best, probs) for chain in chains}
    candidates: list[tuple[Chain, Values]] = []
    figures = []
    for chain in chains:
        grid, chain_figures = _policies_on(chain, risks)
        candidates += [(chain, thresholds) for thresholds in grid]
        figures.append(chain_figures)
    costs, changes, drops = np.concatenate(figures).T
    bounds = drops + _Z * np.sqrt(changes / certifying_texts)

    kept: list[Proposal] = []
    least_bound = np.inf
    for place in np.lexsort([bounds, costs]):
        if costs[place] >= first.cost:
            break
        if bounds[place] >= least_bound:
            continue
        least_bound = bounds[place]
        is_safest = changes[place] * certifying_texts < _NONE_EXPECTED
        if not kept or costs[place] >= _LEAST_SAVING * kept[-1].cost or is_safest:
            chain, thresholds = candidates[place]
            drop = round(100 * float(drops[place]), 4)
            kept.append(Proposal(chain.policy(thresholds), float(costs[place]), drop))
        if is_safest:
            break
    return [first, *reversed(kept)]


def _threshold_grid(chain: Chain) -> Values:
    """Give the thresholds to try on a chain, as (policies, stages - 1)."""
    if len(chain.links) == 1:
        return np.zeros((1, 0))
    log_costs = np.log([link.costs.mean() + 1e-9 for link in chain.links[1:]])
    tilts = _TILTS if len(log_costs) > 1 else np.zeros(1)
    lowerings = tilts[:, None] * (log_costs - log_costs[0])
    grid = (_FIRST_THRESHOLDS[:, None, None] - lowerings).reshape(-1, len(log_costs))
    return np.asarray(grid[(grid > 0).all(1)])


def _policies_on(chain: Chain, risks: dict[Chain, Values]) -> tuple[Values, Values]:
    """Give the thresholds of each policy on a chain; and its mean cost, change and drop."""
    grid = _threshold_grid(chain)
    # Shape: (policies, texts)
    is_open = np.ones((len(grid), len(chain.leads)), bool)
    costs = np.zeros(len(grid))
    changes_and_drops = np.zeros((len(grid), 2))
    for link, thresholds in zip(chain.links, [*grid.T, np.zeros(1)], strict=True):
        costs += is_open @ link.costs
        is_reached = is_open.any(1)
        goes_on = is_open & (link.leads < thresholds[:, None])
        changes_and_drops += (is_open & ~goes_on) @ risks[link]
        is_open = goes_on
    figures = np.column_stack([costs, changes_and_drops]) / len(chain.leads)
    # Where no text reaches the last stage, a shorter chain does the same.
    return grid[is_reached], figures[is_reached]


def _risks(task: ClassTask, chain: Chain, best: Chain, probs: Logits) -> Values:
    """Give (texts, 2): the chance that stopping here changes the answer, and the accuracy it loses.

    What a change loses is read from the best policy's probabilities, which need no label.
    """
    if chain is best:
        return np.zeros((len(probs), 2))
    differs = (chain.answers != best.answers).reshape(len(probs), -1).any(1)
    drop = task.expected(best.answers, probs) - task.expected(chain.answers, probs)
    lost_texts = len(probs) * max(0, drop)
    loss_of_a_change = (lost_texts + 1) / (differs.sum() + 2)
    slope, bias = platt_scaling(chain.leads[:, None], differs[:, None], _PRIOR, _PRECISIONS)
    return np.outer(expit(slope * chain.leads + bias), [1, loss_of_a_change])
