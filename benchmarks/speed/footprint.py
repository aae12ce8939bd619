"""A model's size on disk, and a fresh process's memory and time to its first answer."""

from benchmarks.harness.data import texts_of
from benchmarks.harness.peers import FASTTEXT, TFIDF
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.speed.entries import ARCHIVE, AUTO, NETWORK, QUANTISED, SAMPLE, SMALL, contenders
from benchmarks.speed.fresh import first_answer
from benchmarks.speed.launch import in_fresh_process

_ROWS = TFIDF, FASTTEXT, ARCHIVE, NETWORK, AUTO, SMALL, QUANTISED


def footprint(run: Run) -> Rows:
    texts, rows = texts_of(run.held_out()[:SAMPLE]), {}
    for name, each in contenders(run, _ROWS).items():
        own = texts[: SAMPLE // 4] if name == ARCHIVE else texts
        cost, [answered] = in_fresh_process(first_answer, each, own)
        files = each.path.iterdir() if each.path.is_dir() else [each.path]
        rows[name] = {
            "size_mb": sum(file.stat().st_size for file in files) / 1e6,
            "peak_mb": cost.peak_mb,
            "start_seconds": answered - cost.started,
        }
    return rows
