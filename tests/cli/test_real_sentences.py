"""Planted words are too easy to show that the default recipe learns."""

import csv
import json
import random

from allennlp_budget.data.demo_reviews import _csv_path
from tests.corpus import write_lines


def test_a_default_model_learns_the_tone_of_critics_sentences(run, tmp_path):
    """Those of Pang and Lee (2005), which the demo's package holds. Guessing gets half right."""
    with _csv_path().open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["source"] != "imdb"]
    random.Random(0).shuffle(rows)
    run("train", write_lines(tmp_path / "train.jsonl", rows[:1200]), "-o", tmp_path / "run")
    test = write_lines(tmp_path / "test.jsonl", rows[-1500:])
    figures = json.loads(run("evaluate", tmp_path / "run", test, "--json"))["budgets"]
    accuracy = {each["budget"]: each["accuracy"] for each in figures}
    assert accuracy[1] > 0.66
    assert accuracy[0.3] > 0.64
