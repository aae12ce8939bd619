import csv
import io
import json
import os
import signal
import subprocess
import sys
import time
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget import load
from allennlp_budget.corpora.filtering.top import cutoffs_for
from tests.corpus import planted, write_lines
from tests.data.test_dataset import table
from tests.data.test_weak_evidence import lines
from tests.shards import PACKERS, read_shard, write_shard

ROWS = planted(60, seed=1)


def scores_of(model, rows=ROWS):
    return [each.probs["pos"] for each in load(model).predict([row["text"] for row in rows])]


def rows_in(folder):
    files = sorted(each for each in folder.rglob("*.jsonl*") if "_bad_rows" not in each.parts)
    return [json.loads(line) for file in files for line in read_shard(file).splitlines()]


def visible(folder):
    files = (each for each in folder.rglob("*") if each.is_file() and each.name[0] != ".")
    return sorted(each.relative_to(folder).as_posix() for each in files)


@pytest.fixture
def filtered(run, model, tmp_path):
    """Filter `in` to `out`."""

    def command(*flags, status=0, model=model):
        paths = tmp_path / "in", "-o", tmp_path / "out"
        return run("filter", model, *paths, "--label", "pos", *flags, status=status)

    return command


@pytest.fixture
def shards(tmp_path):
    for number, suffix in enumerate(PACKERS):
        name = f"{number // 2}/{number}.jsonl{suffix}"
        write_shard(tmp_path / "in" / name, lines(ROWS[12 * number : 12 * number + 12]))


@pytest.mark.usefixtures("shards")
def test_each_row_goes_to_one_place_in_the_same_tree(filtered, model, tmp_path):
    summary = filtered("--min-score", 0.5, "--rejected", tmp_path / "rest")
    assert visible(tmp_path / "out") == visible(tmp_path / "rest") == visible(tmp_path / "in")
    scored = [row | {"score": score} for row, score in zip(ROWS, scores_of(model), strict=True)]
    kept = [row for row in scored if row["score"] >= 0.5]
    assert 10 < len(kept) < 50
    assert rows_in(tmp_path / "out") == kept
    assert rows_in(tmp_path / "rest") == [row for row in scored if row not in kept]
    assert f"Kept {len(kept)} of 60 rows" in summary


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_json_row_keeps_its_own_characters(filtered, tmp_path, encoding):
    row = '{"n":1.10, "big": 123456789012345678901234567890,"text":"caf\\u00e9 é \\ud83d", "x": NaN'
    write_shard(tmp_path / "in" / "a.jsonl", f"{row}}} \r\n\n{row}}}".encode(encoding))
    filtered("--score-field", "p")
    written = (tmp_path / "out" / "a.jsonl").read_text(encoding).splitlines()
    assert [line.rpartition(": ")[0] for line in written] == [f'{row}, "p"'] * 2


@pytest.mark.parametrize(
    ("separator", "encoding"), [(",", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")]
)
def test_a_table_keeps_its_cells_dialect_and_encoding(
    filtered, model, tmp_path, separator, encoding
):
    rows = [{"text": f'{row["text"]},\r\n"déjà vu" in a café'} for row in ROWS]
    cells = [[f"00{number}", row["text"], "=1+1"] for number, row in enumerate(rows)]
    content = table(cells, ["id", "body", "note"], delimiter=separator)
    write_shard(tmp_path / "in" / "a.csv.gz", content.encode(encoding))
    filtered()
    text = read_shard(tmp_path / "out" / "a.csv.gz").decode(encoding)
    header, *written = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    assert header == ["id", "body", "note", "score"]
    assert [row[:3] for row in written] == cells
    assert [float(row[3]) for row in written] == scores_of(model, rows)


def test_a_table_of_one_column_gains_quotes_where_it_needs_them(filtered, tmp_path):
    write_shard(tmp_path / "in" / "a.csv", 'text\nwell, superb\n"two\nlines"\n')
    filtered()
    with (tmp_path / "out" / "a.csv").open(newline="") as file:
        assert [row[:-1] for row in csv.reader(file)] == [
            ["text"],
            ["well, superb"],
            ["two\nlines"],
        ]


def test_parquet_keeps_its_types_and_codec(filtered, model, tmp_path):
    rows = [
        {"page": {"body": row["text"]}, "price": Decimal("1.10"), "raw": b"\xff"} for row in ROWS
    ]
    source = pa.Table.from_pylist(rows, metadata={"made": "here"})
    (tmp_path / "in").mkdir()
    pq.write_table(source, tmp_path / "in" / "a.parquet", compression="zstd", row_group_size=25)
    filtered("--text-column", "page.body", "--top", 50)
    written = pq.ParquetFile(tmp_path / "out" / "a.parquet")
    scores = np.array(scores_of(model))
    is_best = scores > np.median(scores)
    assert written.read().equals(source.filter(is_best).append_column("score", [scores[is_best]]))
    assert written.schema_arrow.metadata[b"made"] == b"here"
    assert written.metadata.row_group(0).column(0).compression == "ZSTD"


def test_top_is_of_the_whole_corpus_even_among_copies(filtered, model, tmp_path):
    ranked = [ROWS[at] for at in np.argsort(scores_of(model))]
    write_shard(tmp_path / "in" / "a.jsonl", lines(ranked[:59]))
    write_shard(tmp_path / "in" / "b.jsonl", lines([ranked[58]] * 40 + ranked[59:]))
    filtered("--top", 10)
    assert [row["id"] for row in rows_in(tmp_path / "out")] == [ranked[58]["id"]] * 9 + [
        ranked[59]["id"]
    ]
    assert not (tmp_path / "out" / ".filter-scores").exists()


@given(
    st.lists(
        st.lists(st.floats(allow_nan=False) | st.sampled_from([0.0, -0.0, 1.0])),
        min_size=1,
        max_size=3,
    ),
    st.floats(0.1, 100),
)
def test_the_cutoffs_keep_exactly_the_best(tmp_path_factory, shards, percent):
    files = [tmp_path_factory.getbasetemp() / f"scores-{at}" for at in range(len(shards))]
    for file, scores in zip(files, shards, strict=True):
        np.array(scores, float).tofile(file)
    kept = [
        score
        for cutoff, scores in zip(cutoffs_for(files, percent), shards, strict=True)
        for part in np.array_split(np.array(scores, float), 2)
        for score in part[cutoff.keeps(part)]
    ]
    everything = sorted((score for scores in shards for score in scores), reverse=True)
    assert sorted(kept, reverse=True) == everything[: round(len(everything) * percent / 100)]


@pytest.mark.parametrize("rule", [(), ("--top", 100)])
def test_bad_rows_are_set_aside_and_the_job_goes_on(filtered, tmp_path, monkeypatch, rule):
    monkeypatch.setattr("allennlp_budget.schema.rows.MAX_TEXT_CHARACTERS", 5000)
    good = lines(ROWS[:1]).encode()
    bad = [
        b'{"text": "cut',
        b"[1]",
        b'{"id": 3}',
        b'{"text": ["a"]}',
        b'{"text": "\xff"}',
        b"x" * 12_000,
    ]
    write_shard(tmp_path / "in" / "a.jsonl", b"".join(line + b"\n" + good for line in bad))
    write_shard(tmp_path / "in" / "b.csv", "id,text\n1,fine\n2,one,too many\n3,fine too\n")
    whole = write_shard(tmp_path / "in" / "c.jsonl.gz", lines(planted(3000, seed=2)))
    whole.write_bytes(whole.read_bytes()[:-20_000])
    (tmp_path / "in" / "d.parquet").write_bytes(b"PAR1 and no more")
    summary = filtered(*rule, status=3)
    files = sorted((tmp_path / "out" / "_bad_rows").iterdir())
    aside = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    read = len(read_shard(tmp_path / "out" / "c.jsonl.gz").splitlines())
    assert 1000 < read < 3000
    assert [(row["file"], row["line"]) for row in aside] == [
        *(("a.jsonl", line) for line in range(1, 12, 2)),
        *[("b.csv", 3), ("c.jsonl.gz", read + 1), ("d.parquet", 1)],
    ]
    assert [row["row"].encode(errors="surrogateescape") for row in aside[:5]] == bad[:5]
    assert f"Kept {8 + read:,} of" in summary
    assert "Set 9 bad rows aside" in summary
    assert "Set 9 bad rows aside" in filtered(*rule, status=3)


@pytest.mark.usefixtures("shards")
def test_a_second_run_does_only_what_is_new_and_refuses_other_settings(run, filtered, tmp_path):
    filtered("--min-score", 0.5)
    done = tmp_path / "out" / "0" / "0.jsonl"
    before = done.stat().st_mtime_ns, rows_in(tmp_path / "out")
    (tmp_path / "out" / "0" / "1.jsonl.gz").unlink()
    write_shard(tmp_path / "in" / "new.jsonl", "")
    assert "had finished 4 of the 6 shards" in filtered("--min-score", 0.5)
    for flags, name in [
        (("--min-score", 0.6), "--min-score"),
        (("--min-score", 0.5, "--label", "neg"), "--label"),
        (("--min-score", 0.5, "--vocab-size", 9), "setting of the model"),
    ]:
        filtered(*flags, status=1)
        assert f"a run with another {name};" in run.errors
    assert (done.stat().st_mtime_ns, rows_in(tmp_path / "out")) == before


@pytest.mark.usefixtures("shards")
def test_nothing_is_overwritten_unasked(run, filtered, model, tmp_path, export_path):
    filtered("--score-field", "id", status=1)
    assert 'already has a field "id"; name another with --score-field' in run.errors
    filtered("--rejected", tmp_path / "in" / "rest", status=1)
    assert "overlap" in run.errors
    filtered("--label", "good", status=1)
    assert 'no label "good"; choose among ["neg", "pos"]' in run.errors
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "a.txt").touch()
    filtered("--rejected", tmp_path / "mine", status=1)
    assert "mine is not empty" in run.errors
    assert not (tmp_path / "out").exists()
    filtered()
    filtered(model=export_path, status=1)
    assert "a run with another model" in run.errors


def test_several_paths_and_a_regression(run, tmp_path):
    rated = [
        {"text": row["text"], "label": 10 * (row["label"] == "pos") + row["id"] / 60}
        for row in ROWS
    ]
    data = write_lines(tmp_path / "rated.jsonl", rated)
    run("train", data, "-o", tmp_path / "model", "--linear")
    paths = [write_shard(tmp_path / name / "x.jsonl", lines(ROWS)) for name in "ab"]
    run("filter", tmp_path / "model", *paths, "-o", tmp_path / "out", "--min-score", 5)
    assert visible(tmp_path / "out") == ["a/x.jsonl", "b/x.jsonl"]
    values = [each.value for each in load(tmp_path / "model").predict([e["text"] for e in ROWS])]
    assert [row["score"] for row in rows_in(tmp_path / "out")] == [e for e in values if e >= 5] * 2


def test_after_a_kill_the_workers_end_and_the_same_command_finishes(run, model, tmp_path):
    content = lines(ROWS).encode() * 150
    for number in range(8):
        write_shard(tmp_path / "in" / f"{number}.jsonl", content)
    args = ["filter", model, tmp_path / "in", "-o", tmp_path / "out", "--label=pos", "--threads=2"]
    command = [sys.executable, "-m", "allennlp_budget.commands.main", *args]
    journal = tmp_path / "out" / ".filter-journal"
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (journal.exists() and b"\n" in journal.read_bytes()):
            time.sleep(0.005)
        os.kill(process.pid, signal.SIGKILL)
        process.communicate(timeout=60)  # The pipe stays open for as long as any worker lives.
    assert "An earlier run had finished" in run(*args)
    outputs = {file.read_bytes() for file in (tmp_path / "out").glob("*.jsonl")}
    assert [output.count(b"\n") for output in outputs] == [9000]
    assert len(visible(tmp_path / "out")) == 8
    assert not list((tmp_path / "out").glob("*.partial"))
