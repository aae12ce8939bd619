"""AllenNLP's own commands keep a model's label whole, whatever separators it has."""

import json
import shutil
import tarfile

import pytest

from allennlp_budget.inference.folder import read_folder, write_folder
from tests.commands import CONFIGS, allennlp, predict_lines
from tests.corpus import read_lines, tagged, write_lines

FOOD = "Food, drink"
CELLS = {"w1 soup": FOOD, "w2 drum soup": f"music, {FOOD}", "w3 goal": "sport", "w4 goal": ""}
LISTS = [
    {"text": text, "labels": labels}
    for text, labels in zip(CELLS, [[FOOD], [FOOD, "music"], ["sport"], []], strict=True)
]
SWEEP = "--predictor", "budget_sweep", "--predictor-args", {"budgets": [1]}


@pytest.fixture(scope="module")
def model(tags_archive, tmp_path_factory):
    """The default model for several labels, with one of them renamed."""
    folder = tmp_path_factory.mktemp("renamed")
    with tarfile.open(tags_archive) as archive:
        archive.extractall(folder / "parts", filter="data")
    labels = folder / "parts" / "vocabulary" / "several_labels.txt"
    labels.write_text(labels.read_text().replace("food", FOOD))
    fitted = folder / "parts" / "fitted"
    manifest, files = read_folder(fitted)
    manifest["task"]["labels"] = [e.replace("food", FOOD) for e in manifest["task"]["labels"]]
    shutil.rmtree(fitted)
    write_folder(fitted, manifest, files)
    with tarfile.open(folder / "model.tar.gz", "w:gz", compresslevel=1) as archive:
        for part in (folder / "parts").iterdir():
            archive.add(part, part.name)
    return folder / "model.tar.gz"


@pytest.fixture
def table(tmp_path):
    rows = "".join(f'{text},"{cell}"\n' for text, cell in CELLS.items())
    (tmp_path / "cells.csv").write_text(f"text,tags\n{rows}")
    return tmp_path / "cells.csv"


def test_evaluate_scores_cells_as_it_does_lists(model, table, tmp_path):
    metrics = []
    for data in table, write_lines(tmp_path / "lists.jsonl", LISTS):
        allennlp("evaluate", model, data, "--output-file", tmp_path / "metrics.json")
        metrics.append(json.loads((tmp_path / "metrics.json").read_text()))
    assert metrics[0] == pytest.approx(metrics[1])
    assert metrics[0]["micro_f1"] > 0.8


@pytest.mark.parametrize(
    "keys", [{}, {"validation_dataset_reader": {"type": "labelled_texts", "task": "multilabel"}}]
)
def test_train_scores_held_out_cells_as_it_does_lists(table, tmp_path, keys):
    rows = tagged(100, seed=0)
    for row in rows:
        row["labels"] = [each.replace("food", FOOD) for each in row["labels"]]
    overrides = keys | {
        "dataset_reader.base_reader.task": "multilabel",
        "train_data_path": write_lines(tmp_path / "train.jsonl", rows),
        "validation_data_path": str(table),
        "test_data_path": str(table),
        "evaluate_on_test": True,
        "min_batches_per_epoch": 1,
        "model.selectors": {},
        "model.join": {},
    }
    allennlp("train", CONFIGS / "cnn_dag.jsonnet", "-s", tmp_path / "run", "-o", overrides)
    lists, output = write_lines(tmp_path / "lists.jsonl", LISTS), tmp_path / "wanted.json"
    allennlp("evaluate", tmp_path / "run" / "model.tar.gz", lists, "--output-file", output)
    wanted = json.loads(output.read_text())["micro_f1"]
    metrics = json.loads((tmp_path / "run" / "metrics.json").read_text())
    assert metrics["validation_micro_f1"] == metrics["test_micro_f1"] == pytest.approx(wanted)
    assert wanted > 0.5


def test_the_sweep_scores_cells_as_it_does_lists(model, table, tmp_path):
    wanted = predict_lines(model, tmp_path, LISTS, *SWEEP)
    assert wanted[-1]["micro_f1"]["1.0"] > 0.8
    cells = [{"text": text, "label": cell} for text, cell in CELLS.items()]
    assert predict_lines(model, tmp_path, cells, *SWEEP) == wanted

    names = FOOD, "music", "sport"
    marks = [each | {"labels": {name: name in each["labels"] for name in names}} for each in LISTS]
    for data in table, write_lines(tmp_path / "marks.jsonl", marks):
        flags = "--use-dataset-reader", "--silent", "--output-file", tmp_path / "read.jsonl"
        allennlp("predict", model, data, *SWEEP, *flags)
        assert read_lines(tmp_path / "read.jsonl") == wanted
