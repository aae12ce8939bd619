"""Folders of shards, and every compression, in the commands that read labelled data."""

import json

import pytest

from allennlp_budget.data import unpacking
from allennlp_budget.errors import InputError
from tests.corpus import planted
from tests.data.test_dataset import ROWS, read, table
from tests.data.test_weak_evidence import lines
from tests.shards import PACKERS, write_shard

OBJECTS = [{"body": text, "verdict": label} for text, label in ROWS]


@pytest.mark.parametrize("suffix", PACKERS)
def test_nested_shards_are_one_set_though_each_has_one_label(tmp_path, suffix):
    for number, row in enumerate(OBJECTS):
        write_shard(tmp_path / f"{number // 2}" / f"{number}.jsonl{suffix}", lines([row]))
    write_shard(tmp_path / "0" / f"empty.jsonl{suffix}", "")
    for name in "_SUCCESS", "README.md", "dataset_info.json", "notes.pdf":
        (tmp_path / name).write_text("{\n}")
    assert read(tmp_path) == ROWS
    assert read.notes == ["files that are no shards left out: 1, such as notes.pdf"]


def test_shards_without_a_suffix_and_tables_with_a_header_each(tmp_path):
    for number in 0, 3:
        write_shard(tmp_path / "a" / "b" / f"part-{number}", lines(OBJECTS[number : number + 3]))
        write_shard(tmp_path / "c" / f"{number}.csv.gz", table(ROWS[number : number + 3]))
    assert read(tmp_path / "a") == read(tmp_path / "c") == ROWS


def test_a_message_or_a_note_names_the_shard(tmp_path):
    write_shard(tmp_path / "0.jsonl", lines(OBJECTS))
    write_shard(tmp_path / "x" / "1.jsonl", lines([OBJECTS[0], {"body": "no label"}]))
    read(tmp_path)
    assert read.notes == ["rows without a label left out: 1, the first at line 2 of x/1.jsonl"]
    write_shard(tmp_path / "x" / "1.jsonl", lines([OBJECTS[0], {"verdict": "pos"}]))
    with pytest.raises(InputError, match=r"line 2 of x/1\.jsonl: expected a string"):
        read(tmp_path)


@pytest.mark.parametrize(
    "names", [("train-0", "train-1", "test-0"), ("train/0", "train/1", "dev/0")]
)
def test_training_and_test_shards_are_never_read_as_one(tmp_path, names):
    for number, name in enumerate(names):
        write_shard(tmp_path / "d" / f"{name}.jsonl", lines(OBJECTS[2 * number : 2 * number + 2]))
    with pytest.raises(InputError, match=r"several sets, .*d!train"):
        read(tmp_path / "d")
    assert read(tmp_path / "d!train") == ROWS[:4]


def test_train_evaluate_and_classify_take_them(run, tmp_path, monkeypatch):
    rows, new = planted(90, seed=0), planted(40, seed=1)
    for number, suffix in enumerate([".gz", ".zst", ".xz"]):
        write_shard(tmp_path / "data" / f"{number}/a.jsonl{suffix}", lines(rows[number::3]))
    first, second = (
        write_shard(tmp_path / "new" / f"{n}.jsonl.bz2", lines(new[n : n + 20])) for n in (0, 20)
    )
    run("train", tmp_path / "data", "-o", tmp_path / "model", "--linear")
    assert json.loads(run("evaluate", tmp_path / "model", tmp_path / "new", "--json"))["rows"] == 40
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_BYTES", 100)  # A stream has no such limit.
    output = run("classify", tmp_path / "model", tmp_path / "new")
    assert [json.loads(line)["id"] for line in output.splitlines()] == list(range(40))
    assert run("classify", tmp_path / "model", first, second) == output
