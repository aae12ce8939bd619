"""Accuracy, and speed on lists of texts."""

from functools import partial

from benchmarks.harness.contender import Contender
from benchmarks.harness.data import Example, texts_of
from benchmarks.harness.peers import FASTTEXT, TFIDF
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy
from benchmarks.harness.timing import speeds
from benchmarks.speed import entries
from benchmarks.speed.entries import FEW_FASTTEXT, FEW_OURS, SAMPLE, contenders

_ROWS = [
    *(TFIDF, FASTTEXT, entries.SPLIT, entries.OURS, entries.AUTO, entries.LINEAR),
    *("Budget 0.5", "Budget 0.2", FEW_FASTTEXT, FEW_OURS),
]


def in_lists(run: Run) -> Rows:
    rows, texts = scores(run), texts_of(run.held_out()[:SAMPLE])
    jobs = {name: (e.open(), e.inputs(texts)) for name, e in contenders(run, _ROWS).items()}
    timed = speeds(jobs, rounds=5)
    for name, figures in timed.items():
        peer = timed[FEW_FASTTEXT if name in (FEW_FASTTEXT, FEW_OURS) else FASTTEXT]
        figures["over_fasttext"] = figures["texts_per_second"] / peer["texts_per_second"]
    return {name: rows[name] | timed[name] for name in rows}


def scores(run: Run) -> Rows:
    held_out = run.held_out()
    return {
        name: run.cache.score(
            f"speed {name} {run.part}", partial(_score, each, held_out), each.path
        )
        for name, each in contenders(run, _ROWS).items()
    }


def _score(contender: Contender, scored: list[Example]) -> dict[str, float]:
    return {"accuracy": accuracy(contender.open()(contender.inputs(texts_of(scored))), scored)}
