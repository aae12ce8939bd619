"""Units, thresholds and analyses, as overrides on one archive."""

import json

import pytest
from allennlp.models import load_archive

from allennlp_budget.components.predictors.budget import BudgetPredictor
from allennlp_budget.errors import InputError
from tests.commands import allennlp, predict_lines
from tests.corpus import planted, write_lines

TEXT = "w0 w1 w2. w1 superb, w0 w2. w2 w0"


def read(archive_path, line, **keys):
    archive = load_archive(archive_path, overrides={f"model.{k}": v for k, v in keys.items()})
    output = BudgetPredictor(archive.model, None).predict_json({"text": TEXT} | line)
    return [TEXT[start:end] for start, end in output["spans"]]


@pytest.mark.parametrize(
    ("line", "keys", "expected"),
    [
        ({"budget": 0.5}, {"unit": "sentence"}, "w1 superb, w0 w2."),
        ({"budget": 0.05}, {"unit": "sentence"}, "superb"),
        ({"budget": 0.05}, {"unit": "sentence", "unit_rule": "any_word"}, "w1 superb, w0 w2."),
        ({"budget": 0.25}, {"unit": "phrase"}, "w1 superb,"),
        ({"budget": 0.25, "phrases": [[13, 23]]}, {"unit": "phrase"}, "superb, w0"),
    ],
)
def test_units(archive_path, line, keys, expected):
    assert read(archive_path, line, **keys) == [expected]


def test_bad_settings_and_phrases_are_named(archive_path, tmp_path):
    with pytest.raises(InputError, match=r'unit must be one of \["word", .*, not "line"'):
        read(archive_path, {}, unit="line")
    with pytest.raises(InputError, match=r'input 1: "phrases" must be .* not \[\[0, 99\]\]'):
        predict_lines(
            archive_path,
            tmp_path,
            [{"text": "a", "phrases": [[0, 99]]}],
            "-o",
            {"model.unit": "phrase"},
        )


def evaluate(archive_path, folder, records, **keys):
    data, output = write_lines(folder / "data.jsonl", records), folder / "metrics.json"
    overrides = {f"model.{key}": value for key, value in (keys | {"analyse": True}).items()}
    allennlp("evaluate", archive_path, data, "-o", overrides, "--output-file", output)
    return json.loads(output.read_text())


@pytest.mark.parametrize("selector", ["words", "we", "first", "random"])
def test_the_stored_threshold_meets_the_budget_on_new_texts(archive_path, tmp_path, selector):
    metrics = evaluate(archive_path, tmp_path, planted(150, 2), cut="threshold", selector=selector)
    for budget in 0.2, 0.5, 1.0:
        assert metrics[f"words_read@{budget}"] == pytest.approx(budget, abs=0.03)


def test_evaluation_finds_the_units_that_prediction_does(archive_path, tmp_path):
    record = {"text": TEXT.replace(". w2", "\nw2"), "label": "pos"}
    metrics = evaluate(
        archive_path, tmp_path, [record], unit="sentence", unit_rule="any_word", budgets=[0.05]
    )
    assert metrics["words_read@0.05"] == 5 / 11


def test_informative_fragments_lie_closer_to_the_whole_text(archive_path, tmp_path):
    ours, first = (
        evaluate(archive_path, tmp_path, planted(50, 2), selector=name)
        for name in ("words", "first")
    )
    assert ours["distance@1.0"] == pytest.approx(0, abs=1e-6)
    assert 0 < ours["distance@0.5"] < ours["distance@0.1"] < first["distance@0.1"] / 2
