import pytest
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter

from allennlp_budget.datatrove import BudgetFilter
from tests.corpora.test_filter import ROWS, rows_in, scores_of
from tests.data.test_weak_evidence import lines
from tests.shards import write_shard


@pytest.mark.parametrize(
    ("rule", "least", "most"),
    [
        ({"keep_labels": ("pos", 0.5)}, 0.5, 1),
        ({"remove_labels": [("pos", 0.9), ("neg", 0.9)]}, 0.1, 0.9),
        ({}, 0, 1),
    ],
)
def test_a_local_pipeline(model, tmp_path, rule, least, most):
    rows = [*ROWS, {"id": 60, "text": "superb and dreadful"}]
    for number in 0, 1:
        write_shard(tmp_path / "in" / f"{number}.jsonl.gz", lines(rows[number::2]))
    step = BudgetFilter(model, exclusion_writer=JsonlWriter(str(tmp_path / "rest")), **rule)
    pipeline = [JsonlReader(str(tmp_path / "in")), step, JsonlWriter(str(tmp_path / "out"))]
    LocalPipelineExecutor(pipeline, tasks=2, workers=1, logging_dir=str(tmp_path / "logs")).run()
    wanted = {at: e for at, e in enumerate(scores_of(model, rows)) if least <= e <= most}
    found = {row.get("id", 0): row["metadata"]["__label__pos"] for row in rows_in(tmp_path / "out")}
    assert found == wanted != {}
    assert len(rows_in(tmp_path / "rest")) == len(rows) - len(wanted)
