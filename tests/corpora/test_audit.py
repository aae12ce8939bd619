"""The bound's arithmetic, apart from any model."""

from itertools import permutations
from math import prod

import numpy as np
import pytest

from allennlp_budget.corpora.labelling.audit import Audit, drawn
from allennlp_budget.corpora.labelling.guesser import Guesses
from allennlp_budget.corpora.labelling.rounds import UNKNOWN, Rounds


def test_the_bets_against_the_true_total_are_fair_over_every_order_of_draws():
    rows, rates = np.array([1.0, 7, 2, 1, 3]), np.array([1.0, 1.5, 6, 2, 1])
    is_wrong, weights = np.array([1.0, 0, 1, 0, 1]), rows * rates
    mean = 0
    for order in map(list, permutations(range(5), 3)):
        audit = Audit()
        audit.add_draws(rows[order], rates[order], is_wrong[order], weights.sum(), 0.8)
        chance = prod(
            weights[e] / (weights.sum() - weights[order[:n]].sum()) for n, e in enumerate(order)
        )
        mean += chance * np.exp(audit.evidence(rows @ is_wrong - audit.found)[-1])
    assert mean == pytest.approx(1)


def test_draws_come_in_proportion_to_their_weights():
    generator, weights = np.random.default_rng(0), np.array([1.0, 3, 6])
    orders = np.array([drawn(weights, 2, generator) for _ in range(4000)])
    assert np.bincount(orders[:, 0]) / 4000 == pytest.approx([0.1, 0.3, 0.6], abs=0.025)
    assert np.mean(orders[orders[:, 0] == 2, 1] == 1) == pytest.approx(0.75, abs=0.03)


def test_a_clean_audit_gives_about_the_rule_of_three():
    audit = Audit()
    audit.add_draws(np.ones(300), np.ones(300), np.zeros(300), 10**6, 0.9)
    assert audit.most_wrong(10**6 - 300) / 10**6 == pytest.approx(3 / 300 / 0.9, rel=0.01)


def test_mistakes_that_hide_among_the_surest_guesses_are_found():
    """A loop that trusted its model would leave 9% wrong in every run."""
    broken = 0
    for seed in range(8):
        leads = np.random.default_rng(seed).random(1500) * 2
        truths = (leads > 1.82).astype(np.int64)
        guesses, asked = Guesses(0 * truths, 0 * truths + 1, leads), []

        def ask(texts, truths=truths, asked=asked):
            asked += texts.tolist()
            return truths[texts]

        start = np.ones(1500), np.full(1500, UNKNOWN)
        outcome = Rounds(*start, ask, lambda *_, own=guesses: own, 75, seed).run()
        assert outcome.most_wrong <= 75
        assert len(asked) == len(set(asked))
        broken += np.delete(truths, asked).sum() > 75
    assert broken <= 1
