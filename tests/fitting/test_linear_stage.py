import random
from dataclasses import replace

import numpy as np
import pytest
from allennlp_budget.components.models.join import Join
from scipy.special import softmax

from allennlp_budget.core.packed import Packed
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.fitting.cross_validation import Folds, best_setting
from allennlp_budget.fitting.linear_stage import NgramSvm
from allennlp_budget.schema.tasks.classification import Classification

ROWS = 400


def corpus_of(texts, labels, **more):
    task = Classification(sorted(set(labels)))
    return Corpus([[np.array(each)] for each in texts], labels, ROWS, task, **more)


def noisy(count, seed):
    """One word gives the label, and is wrong for a quarter of the texts."""
    draw = random.Random(seed)
    labels = draw.choices("ab", k=count)
    hints = [2 + ((label == "b") ^ (draw.random() < 0.25)) for label in labels]
    return [[hint, *draw.choices(range(4, ROWS), k=6)] for hint in hints], labels


def probs_of(svm, texts):
    return softmax(svm.portable().logits(Packed.of(list(map(np.array, texts)))), axis=1)


def test_a_few_noisy_texts_give_no_more_confidence_than_accuracy():
    texts, labels = noisy(2000, seed=99)
    gaps = []
    for seed in range(5):
        svm = NgramSvm()
        svm.fit(corpus_of(*noisy(60, seed)))
        probs = probs_of(svm, texts)
        gaps.append(probs.max(1).mean() - np.mean(probs.argmax(1) == (np.array(labels) == "b")))
    assert abs(np.mean(gaps)) < 0.05


def test_a_word_that_no_text_has_counts_through_its_vector_or_its_characters():
    texts, labels = [[2 + n % 2, 10 + n] for n in range(20)], list("ab" * 10)
    vectors, forms = np.zeros((ROWS, 2), "f"), [""] * ROWS
    vectors[[2, 4], 0] = vectors[[3, 5], 1] = 1
    forms[2:8] = "refund", "deliver", "x", "y", "refunds", "delivery"
    svm = NgramSvm()
    svm.fit(corpus_of(texts, labels, forms=forms), vectors)
    probs = probs_of(svm, [[4], [5], [6], [7]])
    assert probs.argmax(1).tolist() == [0, 1, 0, 1]
    assert probs.max(1).min() > 0.55


def test_a_teacher_s_probabilities_come_back():
    texts = [[2 + n % 2, 10 + n] for n in range(200)]
    probs = [{"a": 0.7, "b": 0.3}, {"a": 0.3, "b": 0.7}] * 100
    svm = NgramSvm()
    svm.fit(corpus_of(texts, list("ab" * 100), probs=probs))
    assert probs_of(svm, [[2, 300], [3, 300]])[:, 0] == pytest.approx([0.7, 0.3], abs=0.03)


def test_folds_keep_copies_together_and_share_out_each_label():
    texts = [[2 + n] for n in range(20)]
    folds = Folds.of(corpus_of(texts * 2, list("ab" * 20)))
    for is_out in folds.held_out:
        assert is_out[:20].tolist() == is_out[20:].tolist()
        assert folds.probs[is_out].sum(0).tolist() == [4, 4]


def test_a_setting_must_gain_more_than_its_noise():
    losses = {0: np.ones(4), 1: np.array([0, 2, 0, 1.9]), 2: np.full(4, 0.9)}
    assert best_setting(0, [lambda _: 1], losses.get) == 0
    assert best_setting(0, [lambda _: 1, lambda _: 2], losses.get) == 2


def test_the_join_silences_a_network_that_knows_nothing():
    generator = np.random.default_rng(0)
    truths = generator.integers(2, size=2000)
    linear = np.eye(2)[truths] * 2 + generator.normal(size=(2000, 2))
    network, join = 10 * generator.normal(size=(2000, 2)), Join()
    join.start(linear, network, texts=18_000)
    assert join.light_weights.array[1] > 0.03
    join.fit(Classification(["a", "b"]), [linear, network], truths)
    assert join.light_weights.array == pytest.approx([2, 0], abs=0.25)
    assert join.light_weights.array[1] < 0.01


def test_a_network_must_gain_accuracy_to_get_a_large_share():
    generator = np.random.default_rng(0)
    truths = generator.integers(2, size=2000)
    linear = np.eye(2)[truths] * 2 + generator.normal(size=(2000, 2))
    is_right = linear.argmax(1) == truths
    only_surer = np.eye(2)[truths] * is_right[:, None] * (generator.random((2000, 1)) < 0.9)
    better = np.eye(2)[truths] * 3 + generator.normal(size=(2000, 2))
    shares = []
    for network in only_surer, better:
        join = Join()
        join.start(linear, network, texts=18_000)
        join.fit(Classification(["a", "b"]), [linear, network], truths)
        says = join.light_weights.array * [each.std(1).mean() for each in (linear, network)]
        shares.append(says[1] / says.sum())
    assert shares[0] == pytest.approx(0.15, abs=1e-3)
    assert shares[1] > 0.5


def signed(count, seed, share):
    """Word 399 ends that share of the texts, whatever their label. Four in five are "a"."""
    draw = random.Random(seed)
    labels = draw.choices("ab", [4, 1], k=count)
    texts = [draw.choices(range(4, ROWS - 1), k=6) for _ in labels]
    for text, label in zip(texts, labels, strict=True):
        text += [2 + (label == "b")] * (draw.random() < 0.4)
        text += [ROWS - 1] * (draw.random() < share)
    return texts, labels


@pytest.mark.parametrize("trusts_ratios", [False, True])
def test_a_word_that_nearly_every_text_has_is_not_the_bias(monkeypatch, trusts_ratios):
    monkeypatch.setattr(
        "allennlp_budget.fitting.linear_stage.best_setting",
        lambda first, *_: replace(first, trusts_ratios=trusts_ratios),
    )
    svm = NgramSvm()
    svm.fit(corpus_of(*signed(1500, seed=0, share=0.98)))
    texts, _ = signed(1000, seed=1, share=0)
    with_it, without = (probs_of(svm, [[*e, *last] for e in texts]) for last in ([ROWS - 1], []))
    assert with_it[:, 0].mean() == pytest.approx(without[:, 0].mean(), abs=0.015)
