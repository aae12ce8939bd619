"""Planted words are too easy to show that the default recipe learns, and knows how well."""

import csv
import json
import random
import re
import shlex
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import pytest
from playwright.sync_api import expect

from allennlp_budget import load
from allennlp_budget.api import open_engine
from allennlp_budget.data.demo_reviews import _csv_path
from allennlp_budget.evaluation.evaluator import Evaluator
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings
from tests.corpus import write_lines
from tests.manual import blocks_in
from tests.pages import assert_fits_a_phone, least_contrast


@pytest.fixture(scope="module")
def sentences():
    """Those of Pang and Lee (2005), which the demo's package holds. Guessing gets half right."""
    with _csv_path().open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["source"] != "imdb"]
    random.Random(0).shuffle(rows)
    return [{"text": row["text"], "label": row["label"]} for row in rows]


def test_a_default_model_learns_the_tone_of_critics_sentences(run, sentences, tmp_path):
    run("train", write_lines(tmp_path / "train.jsonl", sentences[:1200]), "-o", tmp_path / "run")
    test = write_lines(tmp_path / "test.jsonl", sentences[-1500:])
    figures = json.loads(run("evaluate", tmp_path / "run", test, "--json"))["budgets"]
    accuracy = {each["budget"]: each["accuracy"] for each in figures}
    assert accuracy[1] > 0.66
    assert accuracy[0.3] > 0.64
    # The linear stage would reach those figures beside a network that had learned nothing.
    network = replace(open_engine(tmp_path / "run"), weights={"word_network": 1})
    evaluator = Evaluator(network, [Record((e["text"],), e["label"]) for e in sentences[-1500:]])
    assert evaluator.at(Settings()).figures["accuracy"] > 0.6


def test_the_readme_s_report_on_a_small_file_holds_for_new_texts(
    run, sentences, browser, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    new = sentences[-3000:]
    for name, rows in ("reviews.csv", sentences[:400]), ("new.csv", new):
        with Path(name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["text", "label"], *(each.values() for each in rows)])
    [commands] = (code for _, code in blocks_in("README.md") if "allennlp-budget report" in code)
    for line in commands.splitlines():
        labels = run(*shlex.split(line.partition(">")[0])[1:])
    answers = zip(csv.DictReader(labels.splitlines()), new, strict=True)
    accuracy = 100 * fmean(answer["label"] == row["label"] for answer, row in answers)

    tab = browser.new_page()
    tab.goto(Path("report.html").resolve().as_uri())
    advice = tab.locator("#advice").inner_text()
    interval = re.search(r"cross-validated accuracy .* interval ([\d.]+)% to ([\d.]+)%", advice)
    low, high = map(float, interval.groups())
    assert low < accuracy < high < low + 10
    assert "--budget" not in advice
    expect(tab.get_by_role("heading", name="Where it goes wrong, cross-validated")).to_be_visible()
    assert_fits_a_phone(tab)
    assert least_contrast(tab) >= 4.5


def test_with_forty_labels_the_confidence_is_near_the_accuracy(run, tmp_path):
    """Most of a new text's words are then unknown. Two topics each have words of their own."""
    generator = random.Random(0)

    def rows(count):
        for label in generator.choices("ab", k=count):
            words = [f"w{int(generator.paretovariate(0.15))}" for _ in range(12)]
            words += [f"{label * 2}{int(generator.paretovariate(0.5))}" for _ in range(2)]
            yield {"text": " ".join(words), "label": label}

    run("train", write_lines(tmp_path / "few.jsonl", rows(40)), "-o", tmp_path / "run")
    new = list(rows(2000))
    answers = load(tmp_path / "run").predict([each["text"] for each in new])
    accuracy = fmean(own.label == row["label"] for own, row in zip(answers, new, strict=True))
    assert fmean(max(e.probs.values()) for e in answers) == pytest.approx(accuracy, abs=0.05)
