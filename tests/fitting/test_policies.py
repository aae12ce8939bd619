"""The one place where the parts of a model get their weights."""

import numpy as np
import pytest

from allennlp_budget.fitting.policies import _likeliest_weights, _within_share
from allennlp_budget.schema.tasks.classification import Classification
from allennlp_budget.schema.tasks.regression import Regression

START = {"linear": 0.7, "word_network": 0.3}


def test_each_part_gets_the_say_that_its_evidence_earns():
    generator = np.random.default_rng(0)
    truths = generator.integers(2, size=4000)
    linear, better, noise = (
        np.eye(2)[truths] * n + generator.normal(size=(4000, 2)) for n in (1, 2, 0)
    )
    task = Classification(["a", "b"])
    # For independent Gaussian witnesses, each one's weight is the gap between its means.
    for network, wanted in (better, [1, 2]), (10 * noise, [1, 0]):
        weights = _likeliest_weights(task, [linear, network], truths, START)
        assert list(weights.values()) == pytest.approx(wanted, abs=0.2)


@pytest.mark.parametrize(("signal", "share"), [(0, 0.4), (2, 0.75)])
def test_a_network_keeps_a_large_share_only_if_it_adds_accuracy(signal, share):
    generator = np.random.default_rng(0)
    truths = generator.integers(2, size=1000)
    logits = [np.eye(2)[truths] * n + generator.normal(size=(1000, 2)) for n in (1, signal)]
    logits = [np.float32(each / each.std(1).mean()) for each in logits]
    likeliest = {"linear": 1, "word_network": 3}
    weights = _within_share(Classification(["a", "b"]), logits, truths, likeliest, 0.4)
    assert weights["word_network"] / sum(weights.values()) == pytest.approx(share, abs=0.001)


@pytest.mark.parametrize(("texts", "wanted"), [(5000, [0, 0.5]), (0, [0.7, 0.3])])
def test_a_regression_s_weights_go_from_the_start_to_least_squares(texts, wanted):
    truths, noise = np.random.default_rng(0).normal(size=(2, texts, 1))
    weights = _likeliest_weights(Regression(["value"]), [noise, 2 * truths], truths, START)
    assert list(weights.values()) == pytest.approx(wanted, abs=0.02)
