import csv
import json

import pytest

from allennlp_budget import InputError
from allennlp_budget.data.dataset import open_dataset
from allennlp_budget.data.options import ReadOptions
from tests.corpus import write_lines

ROWS = [
    {"text": "a fine film", "probs": {"good": 0.75, "bad": 0.25}},
    {"text": "a dull film", "probs": {"bad": 0.375, "Good": 0.125}},
]
WANTED = [("good", {"good": 0.75, "bad": 0.25}), ("bad", {"bad": 0.75, "good": 0.25})]


def read(path, **options):
    with open_dataset(str(path), ReadOptions(**options)) as dataset:
        return [
            (row["label"], row.get("probs")) for row in dataset.labelled()
        ], dataset.notes.lines()


@pytest.mark.parametrize("written", [json.dumps, repr])
def test_a_spreadsheet_gives_the_same_as_json(tmp_path, written):
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("text", "probs"), *((r["text"], written(r["probs"])) for r in ROWS)]
        )
    assert read(tmp_path / "a.csv") == read(write_lines(tmp_path / "a.jsonl", ROWS)) == (WANTED, [])


def test_a_label_beats_probabilities_that_disagree_however_late_they_come(tmp_path):
    plain = [{"text": f"film {n}", "label": ["good", "bad"][n % 2]} for n in range(900)]
    rows = [*plain, *ROWS, ROWS[0] | {"label": "good"}, ROWS[0] | {"label": "bad"}]
    found, notes = read(write_lines(tmp_path / "a.jsonl", rows))
    assert found[0] == ("good", {"good": 1})
    assert found[900:] == [*WANTED, WANTED[0], ("bad", {"bad": 1})]
    assert notes == ["rows whose label overrules their probs: 1, the first at line 904"]


def test_flags_say_what_a_mapping_is(tmp_path):
    as_label = [{"text": row["text"], "label": row["probs"]} for row in ROWS]
    assert read(write_lines(tmp_path / "a.jsonl", as_label), task="classification")[0] == WANTED
    path = write_lines(tmp_path / "b.jsonl", ROWS[:1])
    assert read(path, task="regression")[0] == [(ROWS[0]["probs"], None)]


@pytest.mark.parametrize("probs", [{"a": 70, "b": 30}, {"a": -0.1}, {"a": "x"}, {}, {"a": 0}])
def test_what_is_no_probability_is_refused_unless_the_row_has_a_label(tmp_path, probs):
    rows = [ROWS[0], {"text": "a film", "probs": probs}]
    with pytest.raises(InputError, match="line 2: expected label → probability"):
        read(write_lines(tmp_path / "a.jsonl", rows))
    found, [note] = read(write_lines(tmp_path / "a.jsonl", [r | {"label": "good"} for r in rows]))
    assert found[1] == ("good", {"good": 1})
    assert "no probabilities" in note
