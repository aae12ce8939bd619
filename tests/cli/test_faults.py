"""Mistakes, full disks, pipes and other systems' habits."""

import errno
import io
import json
import random
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pandas as pd
import pyarrow as pa
import pytest

from allennlp_budget import InputError, load
from allennlp_budget.commands import serve
from allennlp_budget.commands.main import main
from allennlp_budget.fitting.sklearn_targets import Targets
from tests.corpus import planted, write_lines


def test_a_run_in_square_brackets_resumes_after_a_full_disk_and_remembers_its_columns(
    run, tmp_path
):
    generator = random.Random(0)
    rows = [
        (" ".join([*generator.choices("abcdef", k=4), cue]), f"We thank you for note {n}", cue * 2)
        for n, cue in enumerate("xy" * 30)
    ]
    data, folder = tmp_path / "a.csv", tmp_path / "Survey [2026]"
    data.write_text("asked,text,team\n" + "".join(",".join(each) + "\n" for each in rows))
    overrides = {"min_batches_per_epoch": 1, "warm_start_trainer.num_epochs": 2}
    flags = (
        "train",
        data,
        "-o",
        folder,
        "--text-column",
        "asked",
        "--overrides",
        json.dumps(overrides),
    )
    full = RuntimeError("[enforce fail at inline_container.cc:672] . unexpected pos 64 vs 0")
    with mock.patch("allennlp_budget.training.pipeline.with_policies", side_effect=full):
        run(*flags, status=1)
    assert "Survey [2026]: a checkpoint could not be written; the disk is full" in run.errors
    assert len(list((folder / "run" / "warm_start").glob("model_state_*"))) == 1
    assert "(an SVM) scores 100.0%" in run(*flags)
    run("export", folder, "-o", tmp_path / "export")
    for model in folder, tmp_path / "export":
        lines = map(json.loads, run("classify", model, data).splitlines())
        assert [each["label"] for each in lines] == [label for *_, label in rows]
        assert 'text from "asked"' in run.errors


def test_an_override_keeps_its_section_s_other_keys(run, tmp_path):
    data = write_lines(tmp_path / "a.jsonl", planted(20, 0))
    with mock.patch("allennlp_budget.runs.train_in", side_effect=MemoryError) as train_in:
        run(
            "train", data, "-o", tmp_path, "--overrides", '{"trainer": {"num_epochs": 7}}', status=1
        )
    trainer = train_in.call_args.args[3]["trainer"]
    assert trainer["num_epochs"] == 7
    assert trainer["optimizer"]["type"] == "lazy_adam"
    assert "Warning" not in run.errors
    assert run.errors.splitlines()[-1].startswith("allennlp-budget: out of memory")


def test_no_archive_with_a_flipped_bit_loads(archive_path, tmp_path):
    data, generator = Path(archive_path).read_bytes(), random.Random(0)
    for place in generator.sample(range(100, len(data)), 8):
        spoilt = bytearray(data)
        spoilt[place] ^= 4
        (tmp_path / "model.tar.gz").write_bytes(spoilt)
        with pytest.raises(InputError, match="not a whole model archive"):
            load(tmp_path)


def test_a_failed_write_names_the_file_that_was_asked_for(run, export_path, tmp_path):
    with mock.patch.object(Path, "write_bytes", side_effect=OSError(errno.ENOSPC, "No space")):
        run("words", export_path, "-o", tmp_path / "words.txt", status=1)
    assert run.errors == f"allennlp-budget: {tmp_path / 'words.txt'}: No space\n"


def test_swapped_arguments_are_named(run, export_path, tmp_path):
    data = write_lines(tmp_path / "a.jsonl", planted(2, 0))
    for command in "classify", "evaluate":
        run(command, data, export_path, status=1)
        assert f"{export_path} is the model; give it first" in run.errors


def test_a_field_of_the_user_s_own_can_be_ignored(run, export_path, tmp_path):
    data = write_lines(tmp_path / "a.jsonl", [{"text": "w1 w2", "budget": b} for b in (0.5, 900)])
    run("classify", export_path, data, status=1)
    assert run.errors.endswith("not 900; if that field is your own, add --ignore-settings\n")
    lines = run("classify", export_path, data, "--ignore-settings").splitlines()
    assert [json.loads(each)["words_read"] for each in lines] == [2, 2]


def test_every_id_is_written_as_json_and_a_header_alone_keeps_its_id(run, export_path, tmp_path):
    ids = "NaN", "1e999", "[NaN, 1.5]"
    (tmp_path / "a.jsonl").write_text("".join(f'{{"id": {each}, "text": "a"}}\n' for each in ids))
    lines = run("classify", export_path, tmp_path / "a.jsonl").splitlines()
    found = [json.loads(each, parse_constant=pytest.fail)["id"] for each in lines]
    assert found == [None, "Infinity", [None, 1.5]]
    (tmp_path / "a.csv").write_text("id,text\n")
    assert run("classify", export_path, tmp_path / "a.csv", "--format", "csv").startswith(
        "id,label"
    )


@pytest.mark.parametrize(
    ("head", "line"), [("", "{} café\n"), ("", '{{"text": "{}"}}\n'), ("id,text\n", '1,"{}, w1"\n')]
)
def test_a_pipe_s_lines_are_answered_as_they_come(export_path, head, line):
    command = [sys.executable, "-m", "allennlp_budget.commands.main", "classify", export_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with ThreadPoolExecutor(1) as pool, subprocess.Popen(command, **pipes) as process:
        try:
            process.stdin.write(head)
            for text, label in [("superb lovely", "pos"), ("hollow clumsy", "neg")] * 2:
                process.stdin.write(line.format(text))
                process.stdin.flush()
                assert json.loads(pool.submit(process.stdout.readline).result(30))["label"] == label
        finally:
            process.kill()


def test_arrow_and_pandas_values(export_path):
    model = load(export_path)
    assert model.predict(pa.chunked_array([["superb"], ["w1"]])) == model.predict(["superb", "w1"])
    batch = model(pd.DataFrame({"text": ["superb"], "shop": [7], "label": ["old"]}))
    assert [list(batch[key]) for key in ("text", "shop", "label")] == [["superb"], [7], ["pos"]]
    assert Targets.of(pd.Series([1, 2], dtype="Int64")).classes.dtype.kind == "i"
    with pytest.raises(InputError, match=r"y\[1\] must be a label"):
        Targets.of(pd.Series(["a", pd.NA], dtype="string"))
    with pytest.raises(InputError, match="the model must be a path, not null"):
        load(None)


def test_windows_line_ends_are_not_doubled(export_path, tmp_path, monkeypatch):
    written = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written, newline="\r\n"))
    data = write_lines(tmp_path / "a.jsonl", planted(2, 0))
    assert main(["classify", str(export_path), data, "--format", "csv"]) == 0
    assert (written.getvalue().count(b"\r"), written.getvalue().count(b"\r\n")) == (3, 3)


def test_on_windows_a_port_is_taken_for_one_server_alone(monkeypatch):
    monkeypatch.setattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_KEEPALIVE, raising=False)
    with serve._bound("127.0.0.1", 0) as listener:
        options = socket.SO_REUSEADDR, socket.SO_EXCLUSIVEADDRUSE
        assert [bool(listener.getsockopt(socket.SOL_SOCKET, e)) for e in options] == [False, True]
