import json
import pickle
import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from allennlp_budget import load
from allennlp_budget.errors import InputError
from allennlp_budget.inference.tables import lines_of
from tests.corpus import planted, read_lines, write_lines
from tests.manual import blocks_in


@pytest.fixture(scope="module")
def ray():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Keeps it to loopback.
        import ray

        ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=10**8)
        yield ray
        ray.shutdown()


def test_map_batches_gives_what_classify_gives(ray, run, export_path, tmp_path):
    lines = [*planted(120, seed=2), {"id": 120, "text": "", "label": "pos"}]
    data = write_lines(tmp_path / "a.jsonl", lines)
    model = load(shutil.copytree(export_path, tmp_path / "model"))
    shutil.rmtree(tmp_path / "model")  # As on another machine.
    for budget in 0.2, "auto":
        output = run("classify", export_path, data, "--budget", budget, "--spans")
        rows = ray.data.from_items(lines, override_num_blocks=3).map_batches(
            model, batch_size=16, fn_kwargs={"budget": budget, "spans": True}
        )
        found = sorted(rows.take_all(), key=lambda row: row["id"])
        for row, line in zip(found, map(json.loads, output.splitlines()), strict=True):
            assert row.pop("probs") == pytest.approx(line.pop("probs"), abs=1e-5)
            assert row == line | {"text": lines[row["id"]]["text"]}


def test_evidence_keeps_whole_offsets_and_top_k_gains_no_label(ray, export_path):
    lines, model = planted(20, seed=2), load(export_path)
    settings = {"top_k": 1, "explain": True}
    rows = ray.data.from_items(lines, override_num_blocks=1).map_batches(model, fn_kwargs=settings)
    wanted = model.predict([line["text"] for line in lines], **settings)
    for row, prediction in zip(rows.take_all(), wanted, strict=True):
        assert row["probs"] == [
            {"label": row["label"], "prob": pytest.approx(*prediction.probs.values())}
        ]
        words = [row["text"][each["start"] : each["end"]] for each in row["evidence"]]
        assert words == [row["text"][start:end] for start, end, _ in prediction.evidence] != []


def test_the_manual_s_example(ray, export_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(export_path, tmp_path / "exports" / "mine")
    write_lines(tmp_path / "texts.jsonl", lines := planted(20, seed=2))
    [code] = [code for _, code in blocks_in("docs/reference/python.md") if "import ray" in code]
    exec(code, {})
    rows = [row for file in (tmp_path / "labels").iterdir() for row in read_lines(file)]
    assert {row["id"]: row["label"] for row in rows} == {e["id"]: e["label"] for e in lines}


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pa.table])
def test_each_batch_format_with_a_row_s_own_budget(export_path, table):
    columns = {"text": np.array(["w1 " * 10] * 2, object), "budget": np.array([0.2, np.nan])}
    outputs = pickle.loads(pickle.dumps(load(export_path)))(table(columns), 0.5)
    assert outputs["words_read"] == [2, 5]


@pytest.mark.parametrize("table", [dict, pa.table, lambda each: pa.table(each).to_pandas()])
def test_a_row_keeps_its_phrases(table):
    columns = {"text": ["a b c", "d"], "phrases": [[[0, 3], [4, 5]], None]}
    assert [line["phrases"] for line in lines_of(table(columns))] == columns["phrases"]


def test_what_cannot_be_a_batch_or_cannot_travel(export_path, archive_path):
    with pytest.raises(InputError, match='a column "text", but the batch has \\["body"\\]'):
        load(export_path)({"body": ["w1"]})
    with pytest.raises(InputError, match="for a list, use predict"):
        load(export_path)(["w1"])
    with pytest.raises(InputError, match="only an export"):
        pickle.dumps(load(archive_path))
