"""Accuracy, and speed on lists of texts."""

from functools import partial
from statistics import fmean

from allennlp_budget import load
from benchmarks.harness.contender import Classify, Contender
from benchmarks.harness.data import Example, texts_of
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy
from benchmarks.harness.timing import speeds
from benchmarks.speed.entries import ARCHIVE, STOCK, STOCK_SPACY, contenders

SAMPLE = 2048
_ROUNDS = 7
_SLOW = STOCK_SPACY, STOCK, ARCHIVE
"""Their accuracy is from the sample alone."""


def in_lists(run: Run) -> Rows:
    entries, held_out = contenders(run), run.held_out()
    opened = {name: each.open() for name, each in entries.items()}
    rows: Rows = {}
    for name, each in entries.items():
        scored = held_out[:SAMPLE] if name in _SLOW else held_out
        measure = partial(_scores, each, opened[name], scored)
        rows[name] = run.cache.score(f"{name} {run.part}", measure, each.path)
        if len(scored) < len(held_out):
            rows[name]["is_sampled"] = True
    texts = texts_of(held_out[:SAMPLE])
    timed = speeds({name: (classify, texts) for name, classify in opened.items()}, _ROUNDS)
    return {name: rows[name] | timed[name] for name in rows}


def _scores(contender: Contender, classify: Classify, scored: list[Example]) -> dict[str, float]:
    if contender.budget != "auto":
        return {"accuracy": accuracy(classify(texts_of(scored)), scored)}
    answers = load(contender.path, 1).predict(texts_of(scored), "auto", spans=False)
    return {
        "accuracy": accuracy([each.label for each in answers], scored),
        "linear_share": fmean(each.stage == "linear" for each in answers),
    }
