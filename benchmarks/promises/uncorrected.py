"""The peers of the two promises: ways that use the same texts to choose and to judge."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.evaluation.promises.candidates import Sample
from allennlp_budget.evaluation.promises.chains import NEVER, Chain, chains_of
from allennlp_budget.inference.abstention import levels_of
from allennlp_budget.inference.cascade import Policy
from allennlp_budget.schema.frontier_format import HIGHEST_LEVEL

_Z = 1.645
# A stage's threshold is tried at the leads that would pass on these shares of all the texts.
_SHARES = [0.005, 0.01, 0.02, 0.03, 0.04, 0.06, 0.08, *np.arange(0.1, 0.5, 0.025), 0.5, 0.6, 0.8]

Values = NDArray[np.float64]


def cheapest_of_all(sample: Sample, drops: Sequence[float]) -> tuple[Policy, list[Policy]]:
    """The rule of format version 1. Gives the best policy, and one for each drop.

    Each policy gets a bound at 95%. It passes if that and each more careful one's on its chain are
    within the drop, and the cheapest that passes on any chain is taken.
    """
    chains, texts = chains_of(sample), len(sample.truths)
    best = chains[0]
    reference, top = best.answers == sample.truths, max(_accuracy(e, sample) for e in chains)
    found = [(np.inf, best.policy())] * len(drops)
    for chain in chains:
        thresholds, costs, lost, won = _grid(chain, sample, reference)
        bounds = (lost - won + _Z**2 / 2 + _Z * np.sqrt(lost + won + _Z**2 / 4)) / texts
        for axis in range(bounds.ndim):
            bounds = np.flip(np.maximum.accumulate(np.flip(bounds, axis), axis), axis)
        bounds = np.maximum(bounds, (lost - won) / texts + top - reference.mean())
        for number, drop in enumerate(drops):
            passing = np.where(100 * bounds <= drop, costs, np.inf)
            place = np.unravel_index(passing.argmin(), passing.shape)
            if passing[place] < found[number][0]:
                own = np.array([each[at] for each, at in zip(thresholds, place, strict=True)])
                found[number] = passing[place], chain.policy(own)
    return best.policy(), [policy for _, policy in found]


def picked_level(sample: Sample, policy: Policy, max_error: float) -> int:
    """What a user would do by hand: the lowest at which these texts' error is within the bound."""
    levels, is_wrong = claims_of(sample, policy)
    fitting = (e for e in np.unique(levels) if 100 * is_wrong[levels >= e].mean() <= max_error)
    return int(next(fitting, HIGHEST_LEVEL + 1))


def claims_of(sample: Sample, policy: Policy) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The level of each label that it gives, and whether that is wrong."""
    claims = sample.task.claims(sample.answered_by(policy))
    return levels_of(claims), sample.task.one_hot(sample.truths)[claims.rows, claims.places] == 0


def _accuracy(chain: Chain, sample: Sample) -> float:
    return float((chain.answers == sample.truths).mean())


def _grid(
    chain: Chain, sample: Sample, reference: NDArray[np.bool_]
) -> tuple[list[Values], Values, Values, Values]:
    """The rising thresholds of each stage but the last; and, with an axis for each of those, the
    total cost and the texts lost and won against `reference`."""
    links = chain.links
    thresholds = [np.append(np.quantile(each.leads, _SHARES), NEVER) for each in links[:-1]]
    # A text goes on from a stage at this one of its thresholds, and at each higher one.
    firsts = [t.searchsorted(e.leads, "right") for t, e in zip(thresholds, links, strict=False)]

    def total(changes: Sequence[Values]) -> Values:
        """The sum of each stage's changes, over the texts that reach it."""
        sums = np.asarray(changes[0].sum())
        for stage, own in enumerate(changes[1:], start=1):
            reached = np.zeros([len(each) for each in thresholds[:stage]])
            np.add.at(reached, tuple(firsts[:stage]), own)
            for axis in range(stage):
                reached = reached.cumsum(axis)
            sums = sums[..., None] + reached
        return sums

    def count(is_in: Sequence[NDArray[np.bool_]]) -> Values:
        own = [np.zeros(len(reference)), *(each.astype(float) for each in is_in)]
        return total([after - before for before, after in pairwise(own)])

    are_right = [each.answers == sample.truths for each in links]
    lost, won = (
        count([reference & ~e for e in are_right]),
        count([e & ~reference for e in are_right]),
    )
    return thresholds, total([each.costs for each in links]), lost, won
