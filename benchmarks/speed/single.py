"""One text at a time."""

from collections import defaultdict

from allennlp_budget import load
from benchmarks.harness.data import texts_of
from benchmarks.harness.peers import FASTTEXT, TFIDF
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import percentiles
from benchmarks.harness.timing import single_seconds
from benchmarks.speed.entries import AUTO, LINEAR, NETWORK, STOCK, contenders

_ROWS = STOCK, TFIDF, FASTTEXT, NETWORK, LINEAR, AUTO
_ROUNDS = 3
_TEXTS = 900
"""Each round has its own third of them, so that none is still in the processor's cache."""


def one_text(run: Run) -> Rows:
    entries, texts = contenders(run, _ROWS), texts_of(run.held_out()[:_TEXTS])
    jobs = {name: (each.open(), texts) for name, each in entries.items()}
    answers = load(entries[AUTO].path, 1).predict(texts, "auto", spans=False)
    easy = [text for text, each in zip(texts, answers, strict=True) if each.stage == "linear"]
    if easy:
        jobs["The same, where the linear stage answers"] = entries[AUTO].open(), easy
    seconds: dict[str, list[float]] = defaultdict(list)
    for turn in range(_ROUNDS):
        for name, (classify, own) in jobs.items():
            seconds[name] += single_seconds(classify, own[turn::_ROUNDS])
    return {name: percentiles(each) for name, each in seconds.items()}
