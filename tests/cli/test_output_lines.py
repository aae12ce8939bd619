import csv
import io
import json
import re

import pytest

from allennlp_budget.commands.output_lines import write_csv
from tests.corpus import write_lines

LINES = [
    {"id": {"a": [1, "=,"]}, "label": "=x", "probs": {"=x": 1e-9, "é\0": 0.75}, "spans": [[0, 1]]},
    {"id": 2**70, "label": "é", "probs": {"=x": 0.5, "é\0": 0.5}, "spans": [], "stage": "linear"},
]


def test_json_lines_are_spaced_as_python_spaces_them(run, export_path, tmp_path):
    ids = [2**70, {"a": [1, "é\0"]}]
    data = write_lines(tmp_path / "a.jsonl", [{"id": each, "text": "w1 w2"} for each in ids])
    written = run("classify", export_path, data, "--spans", "--budget", "auto").splitlines()
    lines = list(map(json.loads, written))
    assert [line["id"] for line in lines] == ids
    for text, line in zip(written, lines, strict=True):  # Small numbers are spelt otherwise.
        spaced = json.dumps(line, ensure_ascii=False)
        assert re.sub(r"[-e\d.]", "", text) == re.sub(r"[-e\d.]", "", spaced)


def test_an_id_with_half_a_surrogate_pair_is_kept(run, export_path, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "w1", "id": "\\ud800"}\n')
    assert json.loads(run("classify", export_path, tmp_path / "a.jsonl"))["id"] == "\ud800"


def test_a_csv_has_each_number_under_its_own_label(capsys):
    write_csv(iter([LINES]), {key: each for key, each in LINES[1].items() if key != "id"}, False)
    assert list(csv.reader(io.StringIO(capsys.readouterr().out))) == [
        ["id", "label", "probs:=x", r"probs:é\x00", "spans", "stage"],
        ['{"a": [1, "=,"]}', "'=x", "1e-9", "0.75", "[[0, 1]]", ""],
        [str(2**70), "é", "0.5", "0.5", "[]", "linear"],
    ]


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_no_id_can_steer_the_terminal(run, export_path, tmp_path, form):
    data = write_lines(tmp_path / "a.jsonl", [{"id": "a\x1b[2J\x9b2J\rb", "text": "superb"}])
    output = run("classify", export_path, data, "--format", form)
    assert output.replace("\r\n", "").replace("\n", "").isprintable()
    assert (r"a\x1b[2J\x9b2J\rb" if form == "csv" else r"a\u001b[2J\u009b2J\rb") in output
