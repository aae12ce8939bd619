"""Accuracy, and speed on lists of texts."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from statistics import fmean

from more_itertools import chunked

from allennlp_budget import load
from benchmarks.harness.contender import Contender
from benchmarks.harness.data import Example, texts_of
from benchmarks.harness.peers import FASTTEXT, TFIDF
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy
from benchmarks.harness.timing import speeds
from benchmarks.speed.entries import ARCHIVE, AUTOS, LINEAR, SAMPLE, STOCK, STOCK_SPACY, contenders

_POLICIES = [*AUTOS, LINEAR]
_STOCK = STOCK_SPACY, STOCK


def in_lists(run: Run) -> Rows:
    tested, validated = scores(run)
    rows = _timed(run, tested, rounds=5)
    for figures in rows.values():
        figures["over_fasttext"] = figures["texts_per_second"] / rows[FASTTEXT]["texts_per_second"]
    rows[headline(_timed(replace(run, part="validation"), validated, 3))]["is_headline"] = True
    return rows


def scores(run: Run) -> tuple[Rows, Rows]:
    """Of every contender, and on validation data of those that the headline is chosen among."""
    rivals = contenders(run, [*_POLICIES, TFIDF, FASTTEXT])
    return _scores(run, contenders(run)), _scores(replace(run, part="validation"), rivals)


def headline(rows: Rows) -> str:
    """The most accurate policy that is clearly faster than both peers, or else the fastest."""
    bar = 1.1 * max(rows[peer]["texts_per_second"] for peer in (TFIDF, FASTTEXT))

    def merit(name: str) -> tuple[float, float]:
        speed = rows[name]["texts_per_second"]
        return rows[name]["accuracy"] if speed >= bar else 0, speed

    return max(_POLICIES, key=merit)


def _scores(run: Run, entries: Mapping[str, Contender]) -> Rows:
    rows, held_out = {}, run.held_out()
    for name, each in entries.items():
        scored = held_out[:SAMPLE] if name in (*_STOCK, ARCHIVE) else held_out
        rows[name] = run.cache.score(f"{name} {run.part}", partial(_score, each, scored), each.path)
        if len(scored) < len(held_out):
            rows[name]["is_sampled"] = True
    return rows


def _score(contender: Contender, scored: list[Example]) -> dict[str, float]:
    if contender.budget != "auto":
        return {"accuracy": accuracy(contender.open()(texts_of(scored)), scored)}
    answers = load(contender.path, 1).predict(texts_of(scored), "auto", spans=False)
    return {
        "accuracy": accuracy([each.label for each in answers], scored),
        "linear_share": fmean(each.stage == "linear" for each in answers),
    }


def _timed(run: Run, rows: Rows, rounds: int) -> Rows:
    texts = texts_of(run.held_out()[:SAMPLE])
    # Every fourth of stock's own batches, which pad no more than all of them do.
    batches = list(chunked(sorted(texts, key=len), 32))
    fewer = [text for batch in batches[2::4] for text in batch] or texts
    jobs = {
        name: (each.open(), fewer if name in _STOCK else texts)
        for name, each in contenders(run, rows).items()
    }
    return {name: rows[name] | timed for name, timed in speeds(jobs, rounds).items()}
