import pickle
import random

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from allennlp_budget import BudgetClassifier, load
from tests.corpus import TAGS, planted, tagged

RECORDS = planted(160, seed=0)
TEXTS = [record["text"] for record in RECORDS]
LABELS = np.array([{"pos": 10, "neg": 9}[record["label"]] for record in RECORDS])
QUICK = {"min_batches_per_epoch": 20, "trainer.num_epochs": 1, "selector_trainer.num_epochs": 1}


def test_the_budget_changes_without_refitting_and_a_pickle_predicts_the_same(tmp_path):
    model = BudgetClassifier(0.1, config="lstm_dag", overrides=QUICK, random_state=np.int64(1))
    state = random.getstate()
    assert model.fit(TEXTS, LABELS) is model
    assert random.getstate() == state
    few = model.predict_proba(TEXTS)
    assert model.classes_.tolist() == [9, 10]
    (tmp_path / "model.tar.gz").write_bytes(model.archive_)
    assert sorted(load(tmp_path).labels) == ["10", "9"]
    assert model.predict(TEXTS).tolist() == (9 + few.argmax(1)).tolist()
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(TEXTS), few)
    assert np.abs(model.set_params(budget=1).predict_proba(TEXTS) - few).max() > 0.01
    with pytest.raises(NotFittedError):
        clone(model).predict(TEXTS)


def test_it_abstains_with_none_and_takes_max_drop():
    generator = random.Random(0)
    texts, labels = zip(*((r["text"], r["label"] == "pos") for r in planted(900, 1)), strict=True)
    texts = [
        each if generator.random() < 0.7 else f"w1 w{len(each)} w2 {n}"
        for n, each in enumerate(texts)
    ]
    model = BudgetClassifier(max_error=12, overrides=QUICK).fit(texts, labels)
    clear, unclear = model.predict(["superb lovely w1", "zzz qqq xxx"])
    assert (clear, unclear) == (True, None)
    assert model.score(["superb lovely w1", "zzz qqq xxx"], [True, True]) == 0.5
    model.set_params(max_error=None, max_drop=100)
    assert model.predict(["superb lovely w1"]).dtype == bool
    with pytest.raises(ValueError, match='for "True" cannot be certified'):
        model.set_params(max_error={True: 0.1}).predict(["w1"])


def test_cross_validation_of_a_pipeline():
    model = BudgetClassifier(0.2, overrides=QUICK | {"warm_start_trainer.num_epochs": 2})
    pipeline = make_pipeline(FunctionTransformer(lambda texts: [t.upper() for t in texts]), model)
    labels = np.where(LABELS == 10, "Good", "good")  # Which a file's reader would join.
    assert cross_val_score(pipeline, TEXTS, labels, cv=2, error_score="raise").min() > 0.85


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["a", None], [0, 1], r"X\[1\] must be a string"),
        (["a", "b"], ["x", float("nan")], r"y\[1\] must be a label, not NaN"),
        ({"a": ["c"], "b": ["d"]}, [0, 1], "not a table"),
        (["a", "b"], [0], "X has 2 texts, and y has 1 labels"),
        (["a", "b"], ["x", "x"], 'every text has the label "x"'),
    ],
)
def test_bad_data_is_named(texts, labels, message):
    with pytest.raises(ValueError, match=message):
        BudgetClassifier().fit(texts, labels)


def test_overrides_are_a_dict():
    with pytest.raises(ValueError, match="overrides must be a dict"):
        BudgetClassifier(overrides='{"trainer.num_epochs": 1}').fit(TEXTS, LABELS)


@pytest.mark.parametrize("form", ["matrix", "lists"])
def test_several_labels_come_back_in_the_form_that_they_were_given(form):
    texts, tags = zip(*((r["text"], r["labels"]) for r in tagged(150, 0)), strict=True)
    y = list(tags) if form == "lists" else np.array([[t in own for t in TAGS] for own in tags], int)
    model = pickle.loads(pickle.dumps(BudgetClassifier(overrides=QUICK).fit(texts, y)))
    wanted = [["food", "sport"], []] if form == "lists" else [[1, 0, 1], [0, 0, 0]]
    assert model.predict(["w1 goal w2 soup", "w1 w2 w3"]).tolist() == wanted
    assert model.predict_proba(["w1 goal w2 soup"]).round().tolist() == [[1, 0, 1]]
    assert model.score(texts, y) > 0.95


@pytest.mark.parametrize("by", ["sample", "class"])
def test_weights_outvote_numbers(by):
    texts = [f"{word} w{n}" for n in range(20) for word in ("maybe", "maybe", "maybe", "never")]
    labels = np.array(["a", "a", "b", "c"] * 20)
    model = BudgetClassifier(
        overrides=QUICK, class_weight={"b": 9, "c": 0} if by == "class" else None
    )
    weights = (labels != "c") + 8 * (labels == "b") if by == "sample" else None
    model.fit(texts, labels, sample_weight=weights)
    assert model.predict(["maybe"]).tolist() == ["b"]
    assert model.predict_proba(["never"])[0, 2] == 0


@pytest.mark.parametrize(
    ("settings", "weights", "message"),
    [
        ({}, [1], "sample_weight has 1 weights, and X has 2"),
        ({}, [1, -1], "sample_weight: a weight must be a number from 0 .*, not -1"),
        ({}, [0, 0], "every text has a weight of 0"),
        ({"class_weight": "even"}, None, 'class_weight must be "balanced" or'),
        ({"class_weight": {"z": 2}}, None, r'class_weight names \["z"\]'),
    ],
)
def test_bad_weights_are_named(settings, weights, message):
    with pytest.raises(ValueError, match=message):
        BudgetClassifier(**settings).fit(["a", "b"], ["x", "y"], weights)
