"""One text at a time."""

from collections import defaultdict

from benchmarks.harness.data import texts_of
from benchmarks.harness.peers import FASTTEXT, TFIDF
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import percentiles
from benchmarks.harness.timing import single_seconds
from benchmarks.speed.entries import OURS, SPLIT, contenders

_ROWS = TFIDF, FASTTEXT, SPLIT, OURS
_ROUNDS = 3
_TEXTS = 900
"""Each round has its own third of them, so that none is still in the processor's cache."""


def one_text(run: Run) -> Rows:
    entries, texts = contenders(run, _ROWS), texts_of(run.held_out()[:_TEXTS])
    jobs = {name: (each.open(), each.inputs(texts)) for name, each in entries.items()}
    seconds: dict[str, list[float]] = defaultdict(list)
    for turn in range(_ROUNDS):
        for name, (classify, own) in jobs.items():
            seconds[name] += single_seconds(classify, own[turn::_ROUNDS])
    return {name: percentiles(each) for name, each in seconds.items()}
