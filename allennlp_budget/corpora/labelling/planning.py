"""How to reach the bound with fewest calls. A poor plan costs calls, and never the promise."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from allennlp_budget.corpora.labelling.audit import ENOUGH_EVIDENCE, Audit, Values

_GROUPS = 60
_TILTS = 0, 2, 5, 12, 30, 80
_STAKES = np.array([0.15, 0.3, 0.5, 0.65, 0.8, 0.9])
# An audit's length is the chance, as a rate, that it reaches a row of rate 1.
_LENGTHS = np.geomspace(1e-5, 3, 120)
# The log-odds of a wrong guess, by 1, the lead's root and the lead, before any answer is known.
_USUAL_CURVE = np.array([0.5, -2, -2])
_PULL = 0.15


class ErrorCurve:
    """The chance that a guess is wrong, by its lead. It learns from texts that no fit had."""

    def __init__(self) -> None:
        self._leads = self._is_wrong = self._weights = np.zeros(0)
        self._coefficients = _USUAL_CURVE

    def fade(self, factor: float) -> None:
        """Let the answers so far count less, since a new model makes the guesses."""
        self._weights = self._weights * factor

    def add(self, leads: Values, is_wrong: Values) -> None:
        self._leads = np.append(self._leads, leads)
        self._is_wrong = np.append(self._is_wrong, is_wrong)
        self._weights = np.append(self._weights, np.ones(len(leads)))

    def fit(self, other_leads: Values, other_is_wrong: Values) -> None:
        """Fit it to the answers so far, and to some others that are not kept."""
        is_wrong = np.append(self._is_wrong, other_is_wrong)
        weights = np.append(self._weights, np.ones(len(other_leads)))
        features = _features(np.append(self._leads, other_leads))

        def loss_and_gradient(coefficients: Values) -> tuple[float, Values]:
            odds, gap = features @ coefficients, coefficients - _USUAL_CURVE
            loss = weights @ (np.logaddexp(0, odds) - is_wrong * odds)
            gradient = (weights * (expit(odds) - is_wrong)) @ features
            return float(loss + _PULL * gap @ gap / 2), gradient + _PULL * gap

        bounds = [(None, None), (None, -0.01), (None, 0)]
        fit = minimize(loss_and_gradient, self._coefficients, jac=True, bounds=bounds)
        self._coefficients = fit.x

    def __call__(self, leads: Values) -> Values:
        return np.asarray(expit(_features(leads) @ self._coefficients))


def _features(leads: Values) -> Values:
    return np.column_stack([np.ones(len(leads)), np.sqrt(leads), leads])


@dataclass(frozen=True)
class Plan:
    """Call so many of the least sure texts, and then audit the rest by so many draws."""

    least_sure: int
    draws: int = 0
    tilt: float = 0
    stake: float = 0

    @property
    def calls(self) -> int:
        return self.least_sure + self.draws

    def rates(self, chances: Values) -> Values:
        """A text that is likelier wrong is drawn sooner, so that finding it wrong costs less."""
        return 1 + self.tilt * np.sqrt(chances)


def best_plan(rows: Values, chances: Values, allowed: float, audit: Audit) -> Plan:
    """Give the plan that is expected to leave at most `allowed` wrong rows, and to show that.

    The texts come least sure first, each with its number of rows and its chance of being wrong.
    """
    # Where no more rows are left than may be wrong, there is nothing to show.
    best = Plan(int(np.count_nonzero(rows[::-1].cumsum() > allowed)))
    starts = _group_starts(len(rows))
    texts = np.diff(starts, append=len(rows))
    group_rows, wrong = (np.add.reduceat(each, starts) for each in (rows, rows * chances))
    found_by_calls = wrong.cumsum() - wrong
    # The earlier draws count for more as further calls find wrong rows.
    more_found = np.append(0, np.geomspace(1, 2 * wrong.sum() + 2, 12))
    earlier = [audit.evidence(allowed + 1 + each)[-1] for each in more_found]
    for tilt in _TILTS:
        rates = Plan(0, tilt=tilt).rates(wrong / group_rows)
        # Shape: (lengths, groups)
        exposures = np.outer(_LENGTHS, rates * group_rows / texts)
        reached = -np.expm1(-exposures)
        draws = _from_each_on(texts * reached)
        found = _from_each_on(wrong * reached)
        # A wrong row that is found late raises the total that the earlier bets were against.
        lateness = _LENGTHS[:, None] * (reached / exposures - (1 - reached))
        gains = _LENGTHS[:, None] * (allowed + 1) + _from_each_on(wrong * lateness)
        so_far = np.interp(found_by_calls + found, more_found, earlier)
        for stake in _STAKES:
            losses = _from_each_on(wrong * texts / group_rows * reached * -np.log1p(-stake / rates))
            is_enough = so_far + stake * gains - losses >= ENOUGH_EVIDENCE
            calls = np.where(is_enough, starts + np.ceil(draws), np.inf)
            length, group = np.unravel_index(calls.argmin(), calls.shape)
            if calls[length, group] < best.calls:
                best = Plan(int(starts[group]), int(np.ceil(draws[length, group])), tilt, stake)
    return best


def plan_within(rows: Values, chances: Values, allowed: float, audit: Audit, calls: float) -> Plan:
    """Give the best plan, or if that takes too many `calls`, the one for the lowest bound."""
    plan = best_plan(rows, chances, allowed, audit)
    if plan.calls <= calls:
        return plan
    too_few, enough, plan = allowed + 1, rows.sum(), Plan(0)
    for _ in range(8):
        middle = (too_few * enough) ** 0.5
        if (tried := best_plan(rows, chances, middle, audit)).calls <= calls:
            enough, plan = middle, tried
        else:
            too_few = middle
    return plan


def _group_starts(count: int) -> NDArray[np.int64]:
    """The groups are smallest among the least sure texts, where the plans differ most."""
    return np.unique((count * np.linspace(0, 1, _GROUPS, endpoint=False) ** 2.5).astype(np.int64))


def _from_each_on(values: Values) -> Values:
    """Give the sums along each row, from each place to the end."""
    return np.asarray(values[:, ::-1].cumsum(1)[:, ::-1])
