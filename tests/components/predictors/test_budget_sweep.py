"""The sweep and `allennlp evaluate`: two routes to the same accuracy at each budget."""

import json

import pytest
from allennlp.predictors import Predictor

from tests.commands import allennlp
from tests.corpus import planted, read_lines, write_lines

KEYS = ["0.1", "0.2", "0.3", "0.4", "0.5", "0.6", "0.7", "0.8", "0.9", "1.0"]


def evaluate(archive_path, folder, records, *flags):
    path, output = write_lines(folder / "data.jsonl", records), folder / "metrics.json"
    allennlp("evaluate", archive_path, path, "--output-file", output, *flags)
    return json.loads(output.read_text())


def test_the_sweeps_last_line_agrees_with_evaluate(archive_path, tmp_path):
    records = planted(40, seed=4)
    first_words = "-o", {"model.selector": "first"}  # So that the budgets differ in accuracy.
    metrics = evaluate(archive_path, tmp_path, records, "--batch-size", 7, *first_words)
    flags = "--predictor", "budget_sweep", "--batch-size", 16, "--output-file", tmp_path / "out"
    allennlp("predict", archive_path, tmp_path / "data.jsonl", "--silent", *flags, *first_words)
    lines = read_lines(tmp_path / "out")

    assert [line["id"] for line in lines] == list(range(40))
    assert lines[-1]["accuracy"] == {key: metrics[f"accuracy@{key}"] for key in KEYS}
    assert metrics["accuracy@0.1"] < metrics["accuracy@1.0"] == metrics["accuracy"]
    labels = [line["predictions"]["0.1"]["label"] for line in lines]
    right = [label == record["label"] for label, record in zip(labels, records, strict=True)]
    running = [sum(right[:count]) / count for count in range(1, 41)]
    assert [line["accuracy"]["0.1"] for line in lines] == running


def test_unlabelled_lines_are_predicted_but_not_counted(archive):
    sweep = Predictor.from_archive(archive, "budget_sweep", extra_args={"budgets": [1, 0.5]})
    lines = [{"text": "superb w1"}, {"text": "superb w1", "label": "pos"}, {"text": "hollow"}]
    outputs = sweep.predict_batch_json(lines)
    perfect = {"0.5": 1.0, "1.0": 1.0}
    assert [(o["accuracy"], o["labelled"]) for o in outputs] == [
        ({}, 0),
        (perfect, 1),
        (perfect, 1),
    ]
    assert [each["words_read"] for each in outputs[0]["predictions"].values()] == [1, 2]


def test_evaluate_takes_a_budget_and_counts_an_unseen_label_as_an_error(archive_path, tmp_path):
    records = [{"text": "superb w1", "label": label} for label in ("pos", "pos", "pos", "mixed")]
    metrics = evaluate(archive_path, tmp_path, records, "-o", {"model.budget": 0.25})
    assert metrics["accuracy"] == metrics["accuracy@0.25"] == 0.75
    assert metrics["unseen_labels"] == 1
    assert metrics["loss"] == pytest.approx(0, abs=0.2)


def test_evaluate_can_extend_the_vocabulary_and_write_predictions(archive_path, tmp_path):
    records = [{"text": "novel dreadful", "label": "neg"}]
    flags = "--extend-vocab", "--predictions-output-file", tmp_path / "out"
    assert evaluate(archive_path, tmp_path, records, *flags)["accuracy@0.5"] == 1
    assert read_lines(tmp_path / "out")[0]["label"] == ["neg"]
