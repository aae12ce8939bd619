import pytest
from sklearn.metrics import f1_score

from allennlp_budget.schema.tasks.classification import Classification


def test_accuracy_and_macro_f1():
    truths, answers = list("aaaaaabbbc") * 10, list("aaaaadbbab") * 10
    task = Classification(list("abd"))  # It never saw c.
    scores = task.scores(task.codes(answers), task.codes(truths))
    assert scores["accuracy"] == 0.7
    assert scores["accuracy_interval"] == pytest.approx([0.6042, 0.7811], abs=1e-4)  # Wilson's.
    expected = f1_score(truths, answers, labels=list("abc"), average="macro", zero_division=0)
    low, high = scores["macro_f1_interval"]
    assert expected - 0.1 < low < scores["macro_f1"] < high < expected + 0.1
    assert scores["macro_f1"] == pytest.approx(expected)
