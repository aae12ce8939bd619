"""The shipped configs on data that they were not written for. Only the paths are changed."""

import json

from benchmarks.harness import peers
from benchmarks.harness.data import file_of, texts_of
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy
from benchmarks.words.entries import Entry, Training, scores

SETS = "clinc150", "atis", "snips", "dbpedia"
_CONFIGS = "bcn_dag", "lstm_dag", "bcn_dag_vvd"


def as_shipped(run: Run, config: str) -> Training:
    paths = {
        f"{part}_data_path": str(file_of(run.cache, run.data, part))
        for part in ("train", "validation")
    }
    return Training(config, f"(import '{config}.jsonnet') + {json.dumps(paths)}", validates=True)


def schedules(run: Run) -> Rows:
    held_out = run.held_out()
    labels = peers.tfidf(run.cache, run.data).open()(texts_of(held_out))
    ours = scores(lambda _: {f"`{e}`": Entry(as_shipped(run, e)) for e in _CONFIGS}, run)
    return {peers.TFIDF: {"accuracy": accuracy(labels, held_out)}} | ours
