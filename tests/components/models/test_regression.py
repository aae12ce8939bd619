import json

import numpy as np
import pytest
from allennlp.predictors import Predictor

from allennlp_budget.errors import InputError
from tests.commands import CONFIGS, allennlp, predict_lines
from tests.corpus import planted, planted_pairs, write_lines

BATCHES = {"lstm_dag": 25, "bcn_dag": 25, "cnn_vvd": 15, "attention_lstm_vvd": 10, "esim_vvd": 20}
REGRESSION = {"type": "labelled_texts", "task": "regression"}


def priced(count, seed):
    """Two targets of very different sizes, with the same planted cause."""
    labels = {"pos": {"price": 5000, "share": 0.1}, "neg": {"share": 0.3, "price": 3000}}
    return [record | {"label": labels[record["label"]]} for record in planted(count, seed)]


def train(folder, records, config="lstm_dag", **overrides):
    data = write_lines(folder / "train.jsonl", records)
    overrides |= {
        "train_data_path": data,
        "validation_data_path": data,
        "trainer.validation_metric": "-mean_mse",
        "dataset_reader": {"type": "sampled_fragments", "base_reader": REGRESSION},
    }
    allennlp("train", CONFIGS / f"{config}.jsonnet", "-s", folder / "run", "-o", overrides)
    return folder / "run" / "model.tar.gz"


@pytest.fixture(scope="module")
def two_targets(tmp_path_factory):
    return train(tmp_path_factory.mktemp("regression"), priced(300, 0), min_batches_per_epoch=40)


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


def test_other_targets_are_refused(two_targets, tmp_path):
    lines = [{"text": "superb", "label": 4}]
    with pytest.raises(InputError, match=r'input 1: expected the targets \["share", "price"\]'):
        predict_lines(two_targets, tmp_path, lines, "--predictor", "budget_sweep")
    with pytest.raises(InputError, match=r'expected the targets .*, not \["value"\]'):
        allennlp("evaluate", two_targets, write_lines(tmp_path / "a.jsonl", lines))


@pytest.mark.parametrize("config", BATCHES)
def test_any_classifier_learns_one_target_and_gives_a_number(tmp_path, config):
    make = planted_pairs if "esim" in config else planted
    train_part, test_part = (
        [each | {"label": {"pos": "900", "neg": "700"}[each["label"]]} for each in make(*size)]
        for size in ((200, 0), (20, 1))
    )
    archive = train(tmp_path, train_part, config, min_batches_per_epoch=BATCHES[config])
    values = [each["value"] for each in Predictor.from_path(archive).predict_batch_json(test_part)]
    errors = np.subtract(values, [float(each["label"]) for each in test_part])
    assert np.abs(errors).mean() < 30  # The mean alone is off by 100.


def test_a_target_that_never_varies_is_given_back(tmp_path):
    records = [each | {"label": "7"} for each in planted(8, 0)]
    archive = train(tmp_path, records, min_batches_per_epoch=20)
    assert Predictor.from_path(archive).predict_json(records[0])["value"] == pytest.approx(
        7, abs=0.05
    )
