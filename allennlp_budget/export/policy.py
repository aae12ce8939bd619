"""Choosing the stages and thresholds of `budget="auto"` on validation data."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from allennlp_budget.evaluation.likelihood import fitted_weights
from allennlp_budget.inference.cascade import Step
from allennlp_budget.inference.deciding import evidence, leads
from allennlp_budget.inference.stages.stage import Stage
from allennlp_budget.schema.tasks.task import Logits

_Z = 1.645  # One-sided, 95%.
# A stage's threshold is tried at the leads that would pass on these shares of all the texts.
_SHARES = [0.005, 0.01, 0.02, 0.03, 0.04, 0.06, 0.08, *np.arange(0.1, 0.5, 0.025), 0.5, 0.6, 0.8]


@dataclass(frozen=True)
class Candidate:
    """What one possible stage makes of every validation text."""

    stage: Stage
    logits: Logits
    costs: NDArray[np.float64]


@dataclass(frozen=True)
class ChosenPolicy:
    policy: list[Step]
    cost: float
    accuracy: float
    best_accuracy: float
    best_policy: list[Step]
    """The most accurate policy."""
    cheapest_cost: float
    """What a policy would cost if the promise needed no margin."""


def least_provable_drop(texts: int) -> float:
    """In points. Even a policy that changes no answer of the set may cost this much on others."""
    return float(100 * _upper_bound(np.zeros(1), np.zeros(1), texts)[0])


def careful_lead(labels: int, max_drop: float) -> float:
    """With this lead, calibrated logits put the chance of error below `max_drop` percent."""
    return float(np.log(100 * (labels - 1) / max_drop)) if max_drop else np.inf


def choose(
    candidates: Sequence[Candidate], truths: NDArray[np.int64], max_drop: float
) -> ChosenPolicy:
    """The cheapest policy whose drop, with a margin, is at most `max_drop` points.

    The drop is from the most accurate of the chains in which every stage reads every text. Among
    the thousands of thresholds the most accurate would only be the luckiest. For the same reason a
    policy passes only if each more careful one on its chain passes too.
    """
    chains = _chains(candidates, truths)
    top = max((chain.is_right[-1] for chain in chains), key=np.count_nonzero)
    best = _most_accurate(chains, top, max_drop)
    reference, best_accuracy = best.is_right[-1], float(best.is_right[-1].mean())
    best_policy = best.policy([np.inf] * len(best.candidates))
    (policy, cost), accuracy = best.careful(max_drop), best_accuracy
    cheapest_cost = cost
    for chain in chains:
        thresholds, costs, lost, won = chain.grid(reference)
        drops, bounds = (lost - won) / len(truths), _upper_bound(lost, won, len(truths))
        cheapest_cost = costs[100 * drops <= max_drop].min(initial=cheapest_cost)
        for axis in range(bounds.ndim):
            bounds = np.flip(np.maximum.accumulate(np.flip(bounds, axis), axis), axis)
        bounds = np.maximum(bounds, drops + top.mean() - best_accuracy)
        costs = np.where(100 * bounds <= max_drop, costs, np.inf)
        place = np.unravel_index(costs.argmin(), costs.shape)
        if costs[place] < cost:
            policy = chain.policy([each[at] for each, at in zip(thresholds, place, strict=True)])
            cost, accuracy = costs[place], best_accuracy - drops[place]
    return ChosenPolicy(
        policy, float(cost), float(accuracy), best_accuracy, best_policy, float(cheapest_cost)
    )


def _most_accurate(chains: list["_Chain"], top: NDArray[np.bool_], max_drop: float) -> "_Chain":
    """A few texts decide which chain is on top. Among those within a standard error of it,
    likelihood is the steadier guide to accuracy on new texts."""

    def is_tied(chain: _Chain) -> bool:
        gaps = top.astype(int) - chain.is_right[-1]
        return bool(gaps.sum() <= min(np.count_nonzero(gaps) ** 0.5, max_drop / 100 * len(top)))

    return min(filter(is_tied, chains), key=lambda chain: chain.loss)


def _upper_bound(
    lost: NDArray[np.float64], won: NDArray[np.float64], texts: int
) -> NDArray[np.float64]:
    """On the true drop. With nothing won it is the score bound for a Poisson count."""
    return (lost - won + _Z**2 / 2 + _Z * np.sqrt(lost + won + _Z**2 / 4)) / texts


def _chains(candidates: Sequence[Candidate], truths: NDArray[np.int64]) -> list["_Chain"]:
    """Every run of them, in their order, in which each may follow the earlier ones."""
    chains = [_Chain()]
    for candidate in candidates:
        chains += [
            chain.then(candidate, truths)
            for chain in chains
            if candidate.stage.may_follow([each.stage for each in chain.candidates])
        ]
    return chains[1:]


class _Chain:
    def __init__(self) -> None:
        self.candidates: list[Candidate] = []
        self.is_right: list[NDArray[np.bool_]] = []
        self.loss = np.inf
        self._weights: list[list[float]] = []
        self._leads: list[NDArray[np.float64]] = []
        self._costs: list[NDArray[np.float64]] = []

    def then(self, candidate: Candidate, truths: NDArray[np.int64]) -> "_Chain":
        chain, costs = _Chain(), candidate.costs
        if self.candidates and candidate.stage.continues(self.candidates[-1].stage):
            costs = costs - self.candidates[-1].costs
        chain.candidates, chain._costs = [*self.candidates, candidate], [*self._costs, costs]
        logits = [each.logits for each in chain.candidates]
        chain._weights = [*self._weights, fitted_weights(logits, truths)]
        combined, is_known = evidence(chain._weights[-1], logits), truths >= 0
        chain._leads = [*self._leads, leads(combined)]
        chain.is_right = [*self.is_right, combined.argmax(1) == truths]
        chain.loss = -float(log_softmax(combined, axis=1)[is_known, truths[is_known]].sum())
        return chain

    def policy(self, thresholds: Sequence[float]) -> list[Step]:
        finite = [min(float(each), 1e9) for each in thresholds[: len(self.candidates) - 1]]
        parts = zip(self.candidates, self._weights, [*finite, 0.0], strict=True)
        return [
            Step(candidate.stage, weights, threshold) for candidate, weights, threshold in parts
        ]

    def careful(self, max_drop: float) -> tuple[list[Step], float]:
        """The policy for when none passes, and its cost.

        A stage answers only if it puts its own chance of error below `max_drop`, and its lead is
        above any at which the last stage had to correct it.
        """
        least = careful_lead(self.candidates[0].logits.shape[1], max_drop)
        is_open, thresholds, cost = np.ones(len(self._leads[0]), bool), [], 0.0
        for costs, own, is_right in zip(self._costs, self._leads, self.is_right, strict=True):
            cost += float(costs @ is_open) / len(is_open)
            thresholds.append(max(least, 1.01 * own[~is_right & self.is_right[-1]].max(initial=0)))
            is_open &= own < thresholds[-1]
        return self.policy(thresholds), cost

    def grid(
        self, reference: NDArray[np.bool_]
    ) -> tuple[
        list[NDArray[np.float64]], NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]
    ]:
        """The rising thresholds of each stage but the last; and, with an axis for each of those,
        the mean cost and the texts lost and won against `reference`."""
        thresholds = [np.append(np.quantile(each, _SHARES), np.inf) for each in self._leads[:-1]]
        # A text goes on from a stage at this one of its thresholds, and at each higher one.
        firsts = [
            t.searchsorted(own, "right") for t, own in zip(thresholds, self._leads, strict=False)
        ]

        def total(changes: Sequence[NDArray[np.float64]]) -> NDArray[np.float64]:
            """The sum of each stage's changes, over the texts that reach it."""
            sums = np.asarray(changes[0].sum())
            for stage, own in enumerate(changes[1:], start=1):
                reached = np.zeros([len(each) for each in thresholds[:stage]])
                np.add.at(reached, tuple(firsts[:stage]), own)
                for axis in range(stage):
                    reached = reached.cumsum(axis)
                sums = sums[..., None] + reached
            return sums

        def count(is_in: Sequence[NDArray[np.bool_]]) -> NDArray[np.float64]:
            own = [np.zeros(len(reference)), *(each.astype(float) for each in is_in)]
            return total([after - before for before, after in pairwise(own)])

        lost = count([reference & ~each for each in self.is_right])
        won = count([each & ~reference for each in self.is_right])
        return thresholds, np.asarray(total(self._costs) / len(reference)), lost, won
