"""Which texts to call: rounds that teach a model, and then an audit of its last guesses."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, inf

import numpy as np

from allennlp_budget.corpora.labelling.audit import Audit, Values, drawn
from allennlp_budget.corpora.labelling.guesser import Guesses, Places
from allennlp_budget.corpora.labelling.planning import ErrorCurve, Plan, plan_within

UNKNOWN = -2
NO_LABEL = -1
"""The labeller was called and gave none, so no guess can differ from its answer."""

_FIRST_CALLS = 64
_FEWEST_CALLS = 16
_GROWTH = 0.35
_STEP = 0.25  # Of the least sure texts that the plan wants. Learning from them saves many others.
# Once the least sure texts that the plan wants are fewer than this share of the calls so far,
# another fit would change little.
_LAST_ROUND = 0.05
_DRAWN_SHARE = 0.07  # Of a round. Those calls show how often the sure guesses are wrong.
_TILT = 10  # Of those draws towards the unsure texts.
_PACE = 1 / 6  # Of a plan, so much is carried out before the audit plans again.
_FADING = 3  # Older answers count less, by this power of how much the model has grown since.

Ask = Callable[[Places], Places]
"""Gives the labeller's answers for some texts."""
Guess = Callable[[Places, Places], Guesses]
"""Learns from some texts' labels."""


@dataclass(frozen=True)
class Outcome:
    guesses: Guesses
    chances: Values
    """That each guess is wrong."""
    most_wrong: int
    """The bound on the rows whose guess differs from what the labeller would say."""


class Rounds:
    """One run over a corpus's distinct texts.

    `rows` counts each text's copies, and `answers` has those that are known from the start.
    `expect` hears the number of calls that the run is expected to end with.
    """

    def __init__(
        self,
        rows: Values,
        answers: Places,
        ask: Ask,
        guess: Guess,
        allowed: int,
        seed: int,
        max_calls: float = inf,
        expect: Callable[[int], None] = lambda _: None,
    ) -> None:
        self._rows = rows
        self._answers = answers.copy()
        self._ask = ask
        self._guess = guess
        self._allowed = allowed
        self._max_calls = max_calls
        self._expect = expect
        # A run that starts from an earlier one's answers must not repeat its draws.
        self._generator = np.random.default_rng([seed, self._calls])
        self._curve = ErrorCurve()
        self._audit = Audit()
        # No model learns from these texts, so that they can show each model's errors.
        self._guide = np.zeros(0, np.int64)

    def run(self) -> Outcome:
        left = self._uncalled
        if (count := self._affordable(_FIRST_CALLS - self._calls)) > 0:
            first = left[drawn(self._rows[left], count, self._generator)]
            self._answers[first] = self._ask(first)
        self._guesses = self._fitted()
        is_first = True  # Until a round has been called, nothing is known of the guesses' errors.
        while self._calls_left > 0 and self._rows[self._uncalled].sum() > self._allowed:
            order, plan = self._planned()
            calls = self._calls
            if not is_first and plan.least_sure <= _LAST_ROUND * calls:
                break
            self._call_a_round(order, plan)
            self._guesses = self._fitted()
            self._curve.fade((calls / self._calls) ** _FADING)
            is_first = False
        while self._calls_left > 0 and self._most_wrong() > self._allowed:
            self._audit_further()
        return Outcome(self._guesses, self._curve(self._guesses.leads), self._most_wrong())

    def _fitted(self) -> Guesses:
        labelled = np.setdiff1d(np.flatnonzero(self._answers >= 0), self._guide)
        return self._guess(labelled, self._answers[labelled])

    def _call_a_round(self, order: Places, plan: Plan) -> None:
        """Call some of the least sure texts, which the bound needs anyway, and a few others."""
        size = min(
            _GROWTH * self._calls, max(plan.least_sure * _STEP, 2 * _LAST_ROUND * self._calls)
        )
        size = self._affordable(max(size, 2 * _FEWEST_CALLS))
        least_sure, rest = np.split(order, [size - int(_DRAWN_SHARE * size)])
        self._call(least_sure)
        if size > len(least_sure):
            weights = self._rows[rest] * Plan(0, tilt=_TILT).rates(self._chances(rest))
            texts = rest[drawn(weights, size - len(least_sure), self._generator)]
            self._answers[texts] = self._ask(texts)
            is_new = ~np.isin(self._answers[texts], self._guesses.labels)  # That must be learned.
            self._guide = np.append(self._guide, texts[~is_new])

    def _affordable(self, calls: float) -> int:
        """Under a limit, no round takes more than half of what is left."""
        return int(min(calls, len(self._uncalled), (self._calls_left + 1) / 2))

    def _audit_further(self) -> None:
        """Take a part of the best plan. What it finds may change the rest."""
        order, plan = self._planned()
        count = int(min(self._calls_left, plan.least_sure))
        if plan.draws and count > _FEWEST_CALLS:
            count = ceil(count * _PACE)
        elif not plan.calls:  # No bound is within reach, so the calls can only put guesses right.
            count = int(min(self._calls_left, len(order)))
        called, rest = np.split(order, [count])
        if count:
            self._audit.add_calls(self._rows[called] * self._call(called))
        count = int(min(max(plan.draws * _PACE, _FEWEST_CALLS // 2), self._calls_left, len(rest)))
        if plan.draws and count and self._most_wrong() > self._allowed:
            rows, rates = self._rows[rest], plan.rates(self._chances(rest))
            places = drawn(rows * rates, count, self._generator)
            is_wrong = self._call(rest[places])
            self._audit.add_draws(
                rows[places], rates[places], is_wrong, float(rows @ rates), plan.stake
            )

    def _planned(self) -> tuple[Places, Plan]:
        """Give the uncalled texts, the most worth a call first, and the plan for them."""
        self._curve.fit(self._guesses.leads[self._guide], self._are_wrong(self._guide))
        left = self._generator.permutation(self._uncalled)  # Ties must not go by the file's order.
        chances = self._chances(left)
        order = (-self._rows[left] * chances).argsort(kind="stable")
        left, chances = left[order], chances[order]
        plan = plan_within(self._rows[left], chances, self._allowed, self._audit, self._calls_left)
        self._expect(self._calls + plan.calls)
        return left, plan

    def _call(self, texts: Places) -> Values:
        """Ask the labeller, and give 1 for each text whose guess was wrong."""
        self._answers[texts] = self._ask(texts)
        is_wrong = self._are_wrong(texts)
        self._curve.add(self._guesses.leads[texts], is_wrong)
        return is_wrong

    def _are_wrong(self, texts: Places) -> Values:
        answers = self._answers[texts]
        is_wrong = (answers != self._guesses.labels[texts]) & (answers != NO_LABEL)
        return np.asarray(is_wrong, np.float64)

    def _chances(self, texts: Places) -> Values:
        return self._curve(self._guesses.leads[texts])

    def _most_wrong(self) -> int:
        return self._audit.most_wrong(int(self._rows[self._uncalled].sum()))

    @property
    def _uncalled(self) -> Places:
        return np.flatnonzero(self._answers == UNKNOWN)

    @property
    def _calls(self) -> int:
        return int(np.count_nonzero(self._answers != UNKNOWN))

    @property
    def _calls_left(self) -> float:
        return self._max_calls - self._calls
