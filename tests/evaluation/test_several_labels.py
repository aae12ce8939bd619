"""Scores, thresholds and promises, where each label's true probability is known."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import f1_score

from allennlp_budget.errors import InputError
from allennlp_budget.evaluation.likelihood import calibration
from allennlp_budget.evaluation.promises.bounds import upper_loss
from allennlp_budget.evaluation.promises.candidates import Sample
from allennlp_budget.evaluation.promises.certifying import _counts
from allennlp_budget.evaluation.thresholds import with_thresholds
from allennlp_budget.inference.abstention import least_levels, levels_of
from allennlp_budget.inference.cascade import Step
from allennlp_budget.inference.deciding import leads, unsure_rows
from allennlp_budget.schema.frontier_format import StoredTally
from allennlp_budget.schema.tasks.multilabel import Multilabel
from tests.evaluation.test_promises import LINEAR

TASK = Multilabel(list("abcdef"), priors=[-1, -2, -2, -3, -4, -5])


def draw(size, seed, spread=2.5):
    generator = np.random.default_rng(seed)
    logits = generator.normal(0, spread, (size, 6)).astype("f")
    return logits, (generator.random(logits.shape) < TASK.probs(logits)).astype(int)


def f1(task, logits, truths):
    return [f1_score(truths, task.answers(logits), average=each) for each in ("micro", "macro")]


def test_scores_are_scikit_learn_s_and_an_unseen_label_is_a_miss():
    logits, truths = draw(400, 0)
    scores = TASK.scores(TASK.answers(logits), truths)
    assert [scores["micro_f1"], scores["macro_f1"]] == pytest.approx(f1(TASK, logits, truths))
    task = Multilabel(["a", "b"])
    truths, logits = (
        task.codes([["A", "new"], [], ["b"]]),
        np.array([[1, -1], [1, -1], [-1, -2]], "f"),
    )
    assert task.scores(task.answers(logits), truths)["micro_f1"] == pytest.approx(2 / 5)
    assert task.further_scores(logits, truths) == {"precision_at_1": 0.5}


def test_the_interval_holds_the_true_f1_nineteen_times_in_twenty():
    true = f1(TASK, *draw(100_000, 0))[0]
    found = [TASK.scores(TASK.answers(a), b) for a, b in (draw(300, n) for n in range(1, 401))]
    inside = [low <= true <= high for low, high in (each["micro_f1_interval"] for each in found)]
    assert 0.92 < np.mean(inside) < 0.98


def test_labels_come_likeliest_first_and_the_lead_is_the_nearest_to_its_threshold():
    task = Multilabel(["a", "b", "c"], priors=[0, -2, 0], thresholds=[0.5, 0.5, 0.1])
    logits = np.array([[1, 2.5, -1], [-1, 0, -4]], "f")
    assert task.column("labels", logits) == [["a", "b", "c"], []]
    assert task.likeliest(logits, 2)[1][0].tolist() == pytest.approx(expit([1, 0.5]))
    assert leads(logits, task.cuts) == pytest.approx([0.5, 1])
    assert unsure_rows(logits, 0.7, task.cuts) == [0]


@pytest.mark.parametrize("shift", [0, -1.5])
def test_thresholds_gain_on_new_texts_even_if_the_probabilities_are_too_low(shift):
    (logits, truths), (new, wanted) = draw(1500, 0, 1.5), draw(30_000, 1, 1.5)
    found = f1(with_thresholds(TASK, logits + shift, truths), new + shift, wanted)
    best = max(sum(f1(TASK, new + each, wanted)) for each in (0.5, 1, 1.5))
    assert sum(found) > best - 0.01 > sum(f1(TASK, new, wanted))


def test_calibration_finds_each_label_s_slope_and_bias():
    logits, truths = draw(20_000, 0)
    slopes, biases = np.array([2, 3, 4, 5, 4, 3], "f"), np.arange(6, dtype="f") / 3
    found = calibration(
        TASK, (logits - biases) / slopes, TASK.one_hot(truths), np.ones(20_000, "f")
    )
    assert found.scale == pytest.approx(slopes, rel=0.1)
    assert found.shift == pytest.approx(biases, abs=0.3)


@pytest.mark.parametrize("share", [0.003, 0.03, 0.5])
def test_the_bound_on_a_drop_fails_at_most_once_in_twenty(share):
    def answers(size, seed):
        logits, truths = draw(size, seed)
        best = TASK.answers(logits)
        return best, best & (np.random.default_rng([seed, 1]).random((size, 1)) > share), truths

    best, other, truths = answers(400_000, 0)
    true = (TASK.measure(best, truths) - TASK.measure(other, truths)).mean()
    bounds = np.array([upper_loss(TASK, *answers(600, seed)) for seed in range(1, 601)])
    assert (bounds < true).mean() <= 0.05
    assert np.median(bounds) < 1.5 * true + 0.01


def test_max_error_holds_where_a_text_s_labels_are_wrong_together():
    task = Multilabel(list("abcdef"))

    def sample(size, seed):
        logits, truths = draw(size, seed)
        return Sample(
            task, truths[:, :1].repeat(6, 1), {LINEAR: logits[:, :1].repeat(6, 1) - 1}, {}
        )

    pool, broken = sample(50_000, 0), []
    claims = task.claims(pool.logits[LINEAR])
    levels, is_wrong = levels_of(claims), pool.truths[claims.rows, claims.places] == 0
    for seed in range(1, 201):
        (counts, size), (expected, _) = (
            _counts([Step(LINEAR)], sample(900, [seed, n])) for n in (0, 1)
        )
        assert size == pytest.approx(6)
        try:
            least = least_levels(
                StoredTally(None, counts, expected, 0, size), 15.0, task.names, 900, 0.05
            )
        except InputError:
            continue
        broken.append(is_wrong[levels >= least[0]].mean() > 0.15)
    assert len(broken) > 150
    assert sum(broken) <= 10


def test_a_few_texts_seldom_move_honest_thresholds():
    found = [with_thresholds(TASK, *draw(80, seed, 6)).thresholds[0] for seed in range(100)]
    assert np.mean([not 0.35 < each < 0.5 for each in found]) <= 0.06
