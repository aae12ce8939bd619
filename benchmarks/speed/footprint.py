"""A model's size on disk, and a fresh process's memory and time to its first answer."""

from benchmarks.harness.data import texts_of
from benchmarks.harness.peers import FASTTEXT, TFIDF
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.speed.entries import ARCHIVE, OURS, SAMPLE, contenders
from benchmarks.speed.fresh import first_answer
from benchmarks.speed.launch import in_fresh_process
from benchmarks.speed.small import megabytes

_ROWS = TFIDF, FASTTEXT, OURS, ARCHIVE


def footprint(run: Run) -> Rows:
    texts, rows = texts_of(run.held_out()[:SAMPLE]), {}
    for name, each in contenders(run, _ROWS).items():
        cost, [answered] = in_fresh_process(first_answer, each, texts)
        rows[name] = {
            "size_mb": megabytes(each.path),
            "peak_mb": cost.peak_mb,
            "start_seconds": answered - cost.started,
        }
    return rows
