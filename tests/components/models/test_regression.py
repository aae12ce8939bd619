import json
from unittest import mock

import numpy as np
import pytest
from allennlp.predictors import Predictor

from allennlp_budget import load
from allennlp_budget.errors import InputError
from allennlp_budget.fitting.schedule import MOST_EPOCHS
from tests.commands import CONFIGS, allennlp, predict_lines
from tests.corpus import SIGNAL, planted, write_lines

REGRESSION = {"type": "labelled_texts", "task": "regression"}


def priced(count, seed):
    """Two targets of very different sizes, with the same planted cause."""
    labels = {"pos": {"price": 5000, "share": 0.1}, "neg": {"share": 0.3, "price": 3000}}
    return [record | {"label": labels[record["label"]]} for record in planted(count, seed)]


def train(folder, records, config="lstm_dag", budgets=None, **overrides):
    data = write_lines(folder / "train.jsonl", records)
    overrides |= {
        "train_data_path": data,
        "validation_data_path": data,
        "trainer.validation_metric": "-mean_mse",
        "dataset_reader": {"type": "sampled_fragments", "base_reader": REGRESSION}
        | ({"budgets": budgets} if budgets else {}),
    }
    allennlp("train", CONFIGS / f"{config}.jsonnet", "-s", folder / "run", "-o", overrides)
    return folder / "run" / "model.tar.gz"


@pytest.fixture(scope="module")
def two_targets(tmp_path_factory):
    with mock.patch("allennlp_budget.fitting.schedule.MOST_EPOCHS", MOST_EPOCHS):  # As shipped.
        folder = tmp_path_factory.mktemp("regression")
        return train(folder, priced(300, 0), min_batches_per_epoch=40)


def test_each_target_is_predicted_in_its_own_unit_from_a_tenth_of_the_words(two_targets, tmp_path):
    records = priced(30, seed=1)
    outputs = predict_lines(two_targets, tmp_path, records, "--predictor-args", {"budget": 0.1})
    assert set(outputs[0]) == {"id", "value", "words_read", "words_total", "spans"}
    for name, tolerance in ("price", 300), ("share", 0.03):
        errors = [
            o["value"][name] - r["label"][name] for o, r in zip(outputs, records, strict=True)
        ]
        assert np.abs(errors).mean() < tolerance


def test_evaluate_and_the_sweep_give_the_mse_of_the_predictions(two_targets, tmp_path):
    records, output = priced(20, seed=1), tmp_path / "metrics.json"
    allennlp(
        "evaluate", two_targets, write_lines(tmp_path / "a.jsonl", records), "--output-file", output
    )
    metrics = json.loads(output.read_text())
    sweep = predict_lines(two_targets, tmp_path, records, "--predictor", "budget_sweep")
    for budget in "0.1", "1.0":
        squares = [
            (line["predictions"][budget]["value"][name] - value) ** 2
            for line, record in zip(sweep, records, strict=True)
            for name, value in record["label"].items()
        ]
        assert sweep[-1]["mse"][budget] == pytest.approx(np.mean(squares))
        assert metrics[f"mse@{budget}"] == pytest.approx(np.mean(squares), rel=1e-3)


def test_a_regression_has_evidence_and_makes_no_promise(two_targets):
    predictor = Predictor.from_path(two_targets, explain=True)
    assert predictor.predict_json({"text": "w1 w2 hollow w3"})["evidence"][0][:2] == [6, 12]
    for name in "max_drop", "max_error", "top_k":
        with pytest.raises(InputError, match=f"{name} is for labels, not numbers"):
            load(two_targets).predict(["w1"], **{name: 1})


def test_other_targets_are_refused(two_targets, tmp_path):
    lines = [{"text": "superb", "label": 4}]
    with pytest.raises(InputError, match=r'input 1: expected the targets \["share", "price"\]'):
        predict_lines(two_targets, tmp_path, lines, "--predictor", "budget_sweep")
    with pytest.raises(InputError, match=r'expected the targets .*, not \["value"\]'):
        allennlp("evaluate", two_targets, write_lines(tmp_path / "a.jsonl", lines))


def rated(config, ratings):
    """A planted word among two others, so that a few large steps can learn it."""
    sides = ["premise", "hypothesis"] if "esim" in config else ["text"]
    return [
        dict.fromkeys(sides, f"w{n} {word} w{n + 1}") | {"label": ratings[label]}
        for label, words in SIGNAL.items()
        for word in words
        for n in range(2)
    ]


def values_for(folder, config, records):
    quick = {"min_batches_per_epoch": 40, "trainer.num_epochs": 1, "warm_start_trainer": None}
    quick |= {"trainer.optimizer": {"type": "adam", "lr": 0.01}, "model.budgets": [1]}
    quick |= {"model.selectors": {}, "model.selector": "words", "model.word_dropout": 0}
    predictor = Predictor.from_path(train(folder, records, config, budgets=[1], **quick))
    return [each["value"] for each in predictor.predict_batch_json(records)]


@pytest.mark.parametrize(
    "config", ["lstm_dag", "bcn_dag", "cnn_vvd", "attention_lstm_vvd", "esim_vvd"]
)
def test_any_classifier_learns_one_target_and_gives_a_number(tmp_path, config):
    records = rated(config, {"pos": "7.5", "neg": "6.5"})
    wanted = [float(each["label"]) for each in records]
    assert values_for(tmp_path, config, records) == pytest.approx(wanted, abs=0.2)


def test_a_target_that_never_varies_is_given_back(tmp_path):
    records = rated("lstm_dag", {"pos": "7", "neg": "7"})
    assert values_for(tmp_path, "lstm_dag", records) == pytest.approx([7] * len(records), abs=0.05)
