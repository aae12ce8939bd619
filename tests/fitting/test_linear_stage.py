import random
from dataclasses import replace

import numpy as np
import pytest

from allennlp_budget.core.splitter import spell_forms
from allennlp_budget.evaluation.likelihood import regression_calibration
from allennlp_budget.fitting import cross_validation, linear_stage, ngram_table, pruning
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.fitting.cross_validation import Folds, best_setting
from allennlp_budget.fitting.dense_head import fitted_head
from allennlp_budget.fitting.linear_stage import LinearSettings, fit_linear_stage
from allennlp_budget.fitting.plain_model import linear_model
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks.classification import Classification
from allennlp_budget.schema.tasks.multilabel import Multilabel
from allennlp_budget.schema.tasks.regression import Regression

# Words of one letter each, which share no characters and so tell nothing of each other.
FILLERS = [chr(0x4E00 + number) for number in range(400)]


def corpus_of(texts, labels, kind=Classification):
    records = [Record((text,), label) for text, label in zip(texts, labels, strict=True)]
    return Corpus.of(kind(kind.names_in(labels)), records)


def model_of(corpus, vectors=None):
    return linear_model(corpus, fit_linear_stage(corpus, LinearSettings(), vectors))


def predictions(model, texts):
    return model.predict([Record((text,)) for text in texts])


def probs_of(model, texts):
    return np.array([list(prediction.probs.values()) for prediction in predictions(model, texts)])


def padded(draw, *words):
    return " ".join([*words, *draw.choices(FILLERS, k=6)])


def noisy(count, seed):
    """One word gives the label, and is wrong for a quarter of the texts."""
    draw = random.Random(seed)
    labels = draw.choices("ab", k=count)
    hints = ["xy"[(label == "b") ^ (draw.random() < 0.25)] for label in labels]
    return [padded(draw, hint) for hint in hints], labels


def test_a_few_noisy_texts_give_no_more_confidence_than_accuracy():
    texts, labels = noisy(2000, seed=99)
    gaps = []
    for seed in range(5):
        probs = probs_of(model_of(corpus_of(*noisy(60, seed))), texts)
        gaps.append(probs.max(1).mean() - np.mean(probs.argmax(1) == (np.array(labels) == "b")))
    assert abs(np.mean(gaps)) < 0.05


def test_a_word_that_no_text_has_counts_through_its_vector_or_its_characters():
    texts = [f"{word} {FILLERS[n]}" for n, word in enumerate(["refund", "deliver"] * 10)]
    corpus = corpus_of(texts, list("ab" * 10))
    forms = [*corpus.vocabulary.forms, "x", "y"]
    corpus = replace(corpus, vocabulary=replace(corpus.vocabulary, forms=forms))
    vectors = np.array([[form in ("refund", "x"), form in ("deliver", "y")] for form in forms], "f")
    probs = probs_of(model_of(corpus, vectors), ["x", "y", "refunds", "delivery"])
    assert probs.argmax(1).tolist() == [0, 1, 0, 1]
    assert probs.max(1).min() > 0.55


def test_a_teacher_s_probabilities_come_back():
    answers = ("x", "a", {"a": 0.7, "b": 0.3}), ("y", "b", {"a": 0.3, "b": 0.7})
    records = [
        Record((f"{word} {filler}",), label, probs=probs)
        for filler, (word, label, probs) in zip(FILLERS, answers * 200, strict=True)
    ]
    fit = fit_linear_stage(Corpus.of(Classification(["a", "b"]), records), LinearSettings())
    probs = Classification(["a", "b"]).probs(fit.held_out.logits)
    assert [probs[::2, 0].mean(), probs[1::2, 0].mean()] == pytest.approx([0.7, 0.3], abs=0.03)


def test_folds_keep_copies_together_and_share_out_each_label():
    folds = Folds.of(corpus_of(FILLERS[:20] * 2, list("ab" * 20)))
    for held_out in folds.held_out:
        assert held_out[:20].tolist() == held_out[20:].tolist()
        assert folds.probs[held_out].sum(0).tolist() == [4, 4]


def test_a_setting_must_gain_more_than_its_noise():
    losses = {0: np.ones(4), 1: np.array([0, 2, 0, 1.9]), 2: np.full(4, 0.9)}
    assert best_setting(0, [lambda _: 1], losses.get) == 0
    assert best_setting(0, [lambda _: 1, lambda _: 2], losses.get) == 2


def signed(count, seed, share):
    """The word "z" ends that share of the texts, whatever their label. Four in five are "a"."""
    draw = random.Random(seed)
    labels = draw.choices("ab", [4, 1], k=count)
    texts = [
        padded(draw)
        + f" {'xy'[label == 'b']}" * (draw.random() < 0.4)
        + " z" * (draw.random() < share)
        for label in labels
    ]
    return texts, labels


def test_a_word_that_nearly_every_text_has_is_not_the_bias(monkeypatch):
    monkeypatch.setattr(linear_stage, "best_setting", lambda start, *_: start)
    # The bias of a small corpus is the easiest to take over.
    monkeypatch.setattr(ngram_table, "_TEXTS", (1500, 15_000))
    corpus = corpus_of(*signed(1500, seed=0, share=0.98))
    texts, _ = signed(1000, seed=1, share=0)

    def effect_of_the_word():
        model = model_of(corpus)
        with_it = probs_of(model, [f"{text} z" for text in texts])
        return abs(with_it[:, 0].mean() - probs_of(model, texts)[:, 0].mean())

    assert effect_of_the_word() < 0.015
    monkeypatch.setattr(ngram_table, "taper_common_features", lambda *_: None)
    assert effect_of_the_word() > 0.015


@pytest.mark.parametrize("names", [["stars"], ["stars", "price"], ["stars", "price", "flat"]])
def test_a_regression_gives_each_target_in_its_own_units(names):
    draw = random.Random(0)
    values = {"x": [1, 900, 7], "y": [5, 100, 7]}
    words = draw.choices("xy", k=300)
    labels = [dict(zip(names, values[word], strict=False)) for word in words]
    model = model_of(corpus_of([padded(draw, word) for word in words], labels, Regression))
    for word, wanted in values.items():
        answers = [row.value for row in predictions(model, [padded(draw, word) for _ in range(50)])]
        rows = [list(answer.values()) if len(names) > 1 else [answer] for answer in answers]
        assert np.mean(rows, 0) == pytest.approx(wanted[: len(names)], rel=0.25)


def test_a_regression_trusts_each_target_s_scores_as_far_as_they_hold():
    scores, noise = np.random.default_rng(0).normal(size=(2, 2000, 3)).astype("f")
    scale, _, _ = regression_calibration(scores, scores * [1.5, 0.5, -1] + noise, np.ones(2000))
    assert scale == pytest.approx([1.5, 0.5, 0.05], abs=0.06)


def of_many_labels(kind):
    draw = random.Random(0)
    letters = draw.choices("abcdefghijklmnopqrst", k=400)
    labels = [(letter,) for letter in letters] if kind is Multilabel else letters
    return corpus_of([padded(draw, letter) for letter in letters], labels, kind)


@pytest.mark.parametrize("kind", [Classification, Multilabel])
@pytest.mark.parametrize("all_folds", [False, True])
def test_a_search_on_a_sample_still_calibrates_every_label(monkeypatch, kind, all_folds):
    limits = {"ENOUGH_TEXTS": 200, "ENOUGH_LABELS": 8, "ENOUGH_HELD_OUT": 20, "MOST_HELD_OUT": 50}
    for name, limit in limits.items():
        monkeypatch.setattr(cross_validation, f"_{name}", limit)
    corpus = of_many_labels(kind)
    rows, logits = fit_linear_stage(corpus, LinearSettings(), all_folds=all_folds).held_out
    assert len(rows) == 400 if all_folds else 20 <= len(rows) < 60
    assert (corpus.task.probs(logits) * corpus.targets()[rows]).sum(1).mean() > 0.7


def test_the_fit_does_not_depend_on_the_number_of_threads(monkeypatch):
    corpus = of_many_labels(Classification)
    weights = []
    for threads in "1", "3":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        weights.append(fit_linear_stage(corpus, LinearSettings()).model.weights)
    np.testing.assert_array_equal(*weights)


@pytest.mark.parametrize("texts", [["a", "b"], ["same", "same"], ["", "word"], ["", ""]])
@pytest.mark.parametrize("labels", [["a", "b"], [{"y": 0.0}, {"y": 1.0}]])
def test_two_texts_give_finite_weights(texts, labels):
    corpus = corpus_of(texts, labels, Classification if labels[0] == "a" else Regression)
    fit = fit_linear_stage(corpus, LinearSettings(), all_folds=True)
    for values in fit.model.weights, fit.model.bias, fit.held_out.logits, fit.word_scores:
        assert np.isfinite(values).all()


def test_rare_runs_of_words_and_of_characters_are_not_stored(monkeypatch):
    monkeypatch.setattr(pruning, "_EFFECT_OF_CHARACTERS", 2)
    texts, labels = noisy(600, seed=0)
    texts = [f"{text} qwertz" if row < 2 else text for row, text in enumerate(texts)]
    texts = [f"{text} shared word" if 2 <= row < 5 else text for row, text in enumerate(texts)]
    labels[:5] = "aabbb"
    corpus = corpus_of(texts, labels)
    shared, word, rare = map(corpus.vocabulary.forms.index, ["shared", "word", "qwertz"])
    keys = fit_linear_stage(corpus, LinearSettings()).model.keys
    assert shared << 21 | word in keys
    assert keys[(keys > 0) & (keys % 2**21 == rare)].tolist() == [rare]
    for form, is_stored in ("qwertz", False), ("shared", True):
        hashes, _ = spell_forms((form,))
        assert set(np.isin(~hashes.astype(np.int64), keys)) == {is_stored}


def test_the_word_that_tells_the_label_ranks_first_even_in_held_out_texts():
    corpus = corpus_of(*noisy(600, seed=0))
    fit = fit_linear_stage(corpus, LinearSettings(), all_folds=True)
    assert {corpus.vocabulary.forms[row] for row in fit.word_worth.argsort()[-2:]} == {"x", "y"}
    for by_word in fit.held_out_scores, fit.held_out_effects:
        assert by_word.reshape(600, 7).mean(0).argmax() == 0


@pytest.mark.parametrize("labels", [2, 3])
def test_a_head_on_states_is_as_sure_as_it_is_right(labels):
    generator = np.random.default_rng(0)
    truths = generator.integers(labels, size=3000)
    states = (5 + 1.5 * np.eye(8)[truths] + generator.normal(size=(3000, 8))).astype("f")
    task = Classification(list("abc"[:labels]))
    held_out = [np.arange(500) % 5 == fold for fold in range(5)]
    folds = Folds(task, task.one_hot(truths[:500]), np.ones(500, "f"), held_out)
    head = fitted_head(states[:500], folds)
    for logits, wanted in (head(states[500:]), truths[500:]), (head.held_out, truths[:500]):
        accuracy = np.mean(logits.argmax(1) == wanted)
        assert accuracy > 0.7
        assert task.probs(logits).max(1).mean() == pytest.approx(accuracy, abs=0.05)
