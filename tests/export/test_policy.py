import numpy as np
import pytest

from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.export.policy import Candidate, choose, least_provable_drop
from allennlp_budget.inference.deciding import evidence, leads
from allennlp_budget.inference.stages.linear import LinearStage
from allennlp_budget.inference.stages.network import NetworkStage

COSTS = {None: 1.0, 0.2: 20.0, 1.0: 100.0}
SIGNALS = {None: 1.2, 0.2: 1.0, 1.0: 1.4}
LINEAR = LinearStage(NgramModel(np.zeros(0, int), np.zeros((0, 1)), np.zeros(1)))
STAGES = {None: LINEAR, 0.2: NetworkStage(None, 0.2), 1.0: NetworkStage(None, 1.0)}


def sample(size, seed):
    """Three independent witnesses of each label."""
    generator = np.random.default_rng(seed)
    truths, candidates = generator.integers(2, size=size), []
    for budget, cost in COSTS.items():
        score = SIGNALS[budget] * (2 * truths - 1) + generator.normal(size=size)
        candidates.append(
            Candidate(STAGES[budget], np.stack([-score, score], 1).astype("f"), np.full(size, cost))
        )
    return candidates, truths


def accuracy(policy, candidates, truths):
    logits = [next(r.logits for r in candidates if r.stage is step.stage) for step in policy]
    answers = np.full(len(truths), -1)
    for seen, step in enumerate(policy, start=1):
        own = evidence(step.weights, logits[:seen])
        answers = np.where((answers < 0) & (leads(own) >= step.threshold), own.argmax(1), answers)
    return (answers == truths).mean()


def test_a_looser_promise_is_cheaper():
    valid = sample(2000, 0)
    choices = [choose(*valid, drop) for drop in (0, 1, 3, 20)]
    costs = [each.cost for each in choices]
    assert costs == sorted(set(costs), reverse=True)
    assert (costs[0], costs[-1]) == (121, 1)
    for choice in choices:
        assert accuracy(choice.policy, *valid) == pytest.approx(choice.accuracy, abs=1e-3)


def test_the_promise_nearly_always_holds_on_new_texts():
    test = sample(50_000, 99)
    best = accuracy(choose(*sample(2000, 0), 0).policy, *test)
    assert best == pytest.approx(0.982, abs=0.003)  # Φ(√(1.2² + 1² + 1.4²)): evidence adds up.
    drops = [best - accuracy(choose(*sample(2000, n), 1).policy, *test) for n in range(30)]
    assert sum(drop > 0.01 for drop in drops) <= 3


def test_a_small_set_gets_a_more_careful_policy():
    assert choose(*sample(300, 0), 1.5).cost > choose(*sample(20_000, 0), 1.5).cost
    assert least_provable_drop(100) == pytest.approx(2.706, abs=0.01)


def test_a_set_too_small_to_tell_still_spares_the_clearest_texts():
    choice, test = choose(*sample(200, 0), 0.5), sample(50_000, 99)
    assert choice.cost < sum(COSTS[step.stage.budget] for step in choice.policy)
    assert accuracy(choice.best_policy, *test) - accuracy(choice.policy, *test) < 0.005
