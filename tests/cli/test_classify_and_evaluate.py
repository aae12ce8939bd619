import csv
import io
import json
import subprocess
import sys

import pytest

import allennlp_budget
from allennlp_budget.errors import InputError
from tests.corpus import planted, write_lines


def test_classify_keeps_order_count_and_ids(run, archive_path, tmp_path):
    records = planted(600, seed=1)
    records[3]["text"] = ""
    path = write_lines(tmp_path / "in.jsonl", records)
    outputs = list(
        map(json.loads, run("classify", archive_path, path, "--budget", 0.2).splitlines())
    )
    assert [output["id"] for output in outputs] == list(range(600))
    assert set(outputs[0]) == {"id", "label", "probs", "words_read", "words_total"}
    assert sum(o["label"] == r["label"] for o, r in zip(outputs, records, strict=True)) > 590


def test_csv_output_runs_no_formula(run, archive_path, tmp_path):
    ids = ["=1+1", "@x", "-5", " +cmd", "007"]
    (tmp_path / "in.csv").write_text("ID,Comment\n" + "".join(f"{i},w1 superb\n" for i in ids))
    flags = "--format", "csv", "--spans", "--max-words", 1
    rows = list(
        csv.DictReader(io.StringIO(run("classify", archive_path, tmp_path / "in.csv", *flags)))
    )
    assert [row["id"] for row in rows] == ["'=1+1", "'@x", "-5", "' +cmd", "007"]
    assert (rows[0]["label"], rows[0]["spans"]) == ("pos", "[[3, 9]]")
    assert float(rows[0]["probs:pos"]) > 0.5


def test_no_rows_still_give_the_csv_s_header(run, export_path, tmp_path):
    outputs = []
    for rows in "", "w1 superb\n":
        (tmp_path / "in.csv").write_text("text\n" + rows)
        outputs.append(run("classify", export_path, tmp_path / "in.csv", "--format", "csv"))
    assert outputs[0].startswith("label,probs:")
    assert outputs[0].splitlines() == outputs[1].splitlines()[:1]


def test_classify_streams_an_endless_input_and_survives_a_closed_pipe(export_path):
    command = [sys.executable, "-m", "allennlp_budget.commands.main", "classify", export_path]
    endless = [sys.executable, "-c", "while True: print('w1 superb')"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen(endless, **pipes) as source,
        subprocess.Popen(command, stdin=source.stdout, **pipes) as process,
    ):
        first = process.stdout.readline()
        process.stdout.close()
        errors = process.stderr.read()
        source.kill()
    assert json.loads(first)["label"] == "pos"
    assert (process.returncode, errors) == (0, "standard input: read as plain lines\n")


def test_mistakes_are_named(run, archive_path, tmp_path):
    data = write_lines(tmp_path / "in.jsonl", [{"text": "a"}, {"text": "b", "budget": 7}])
    for args, message in [
        ([archive_path, data], "in.jsonl, line 2: budget must be"),
        ([archive_path, data, "--budget", "0"], "--budget must be a number above 0"),
        ([archive_path, data, "--selector", "x"], "selector must be one of"),
        ([data, data], "in.jsonl: this is not a whole model archive"),
        ([tmp_path, data], "model.tar.gz: there is no such model"),
    ]:
        run("classify", *args, status=1)
        assert message in run.errors.splitlines()[-1]


def test_evaluate_counts_an_unseen_label_as_an_error_and_a_respelled_one_not(
    run, archive_path, tmp_path
):
    (tmp_path / "a.csv").write_text("text,label\nw1 superb,POS\nhollow w2,neg\nlovely w1,mixed\n")
    summary = json.loads(run("evaluate", archive_path, tmp_path / "a.csv", "--json"))
    assert summary["unseen_labels"] == {"mixed": 1}
    assert (
        '1 texts have a label that training never saw, and count as errors: ["mixed"]' in run.errors
    )
    first, *_, last = summary["budgets"]
    assert (first["words_read"], last["words_read"], last["budget"]) == (1, 2, 1)
    assert last["accuracy"] == pytest.approx(2 / 3)
    assert last["texts_per_second"] > 0


def test_load_gives_typed_results(archive_path):
    model = allennlp_budget.load(archive_path)
    first, empty = model.predict(iter(["w1 dreadful w2", ""]), budget=0.2)
    assert (first.label, first.spans, first.words_total, empty.words_read) == (
        "neg",
        [[3, 11]],
        3,
        0,
    )
    assert model.predict([]) == []
    with pytest.raises(InputError, match="put a single one in a list"):
        model.predict("a text")
    with pytest.raises(InputError, match=r"texts\[1\] must be a string, not null"):
        model.predict(["a", None])
