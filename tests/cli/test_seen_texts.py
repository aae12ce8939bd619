"""No command scores a text that training saw. The archive has been moved away from its run."""

import json

import pytest

from allennlp_budget import load
from allennlp_budget.errors import InputError
from tests.commands import allennlp, predict_lines
from tests.corpus import planted, write_lines

# Their labels are wrong, so a score that counted any of them would show it.
COPIES = [
    {"text": f" {each['text'].upper().replace(' ', ',  ')}!", "label": "pos"}
    for each in planted(500, seed=0)
    if each["label"] == "neg"
][:100]
NEW = planted(40, seed=7)


@pytest.fixture
def mixed(tmp_path):
    return write_lines(tmp_path / "mixed.jsonl", COPIES[:50] + NEW + COPIES[50:])


@pytest.mark.parametrize("model", ["archive_path", "export_path"])
def test_evaluate_leaves_them_out_and_counts_them(run, request, model, mixed):
    summary = json.loads(run("evaluate", request.getfixturevalue(model), mixed, "--json"))
    assert (summary["rows"], summary["seen"], summary["confusions"]) == (40, 100, [])
    assert "100 rows are left out, since training saw their texts" in run.errors


@pytest.mark.parametrize("command", [["evaluate"], ["report", "-o", "report.html"]])
def test_too_few_new_texts_stop_a_command(run, export_path, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    run(*command, export_path, write_lines(tmp_path / "a.jsonl", COPIES + NEW[:29]), status=1)
    assert "training saw 100 of these 129 texts" in run.errors
    assert "give at least 30 labelled texts that it has not seen" in run.errors
    assert not (tmp_path / "report.html").exists()


def test_allennlp_evaluate_gives_the_figures_of_the_new_texts_alone(archive_path, mixed, tmp_path):
    def metrics_of(data):
        allennlp("evaluate", archive_path, data, "--output-file", tmp_path / "metrics.json")
        return json.loads((tmp_path / "metrics.json").read_text())

    wanted = metrics_of(write_lines(tmp_path / "new.jsonl", NEW))
    assert metrics_of(mixed) == pytest.approx(wanted | {"seen": 100}, abs=0.02)
    with pytest.raises(InputError, match="training saw all 100 of these texts"):
        metrics_of(write_lines(tmp_path / "copies.jsonl", COPIES))


def test_the_sweep_answers_them_but_does_not_score_them(archive_path, tmp_path):
    lines = predict_lines(
        archive_path, tmp_path, NEW[:3] + COPIES[:2], "--predictor", "budget_sweep"
    )
    assert (lines[-1]["labelled"], lines[-1]["seen"], lines[-1]["accuracy"]["1.0"]) == (3, 2, 1)
    assert lines[-1]["predictions"]["1.0"]["label"] == "neg"


def test_prediction_is_the_same_for_them(export_path):
    assert {each.label for each in load(export_path).predict([e["text"] for e in COPIES])} == {
        "neg"
    }


def test_copies_of_a_new_text_do_not_narrow_an_interval(run, export_path, tmp_path):
    once, often = (
        json.loads(run("evaluate", export_path, write_lines(tmp_path / "a.jsonl", rows), "--json"))
        for rows in (NEW, NEW * 10)
    )
    assert often["budgets"][0]["accuracy_interval"] == once["budgets"][0]["accuracy_interval"]
