"""Accuracy, and speed on lists of texts."""

from functools import partial

from more_itertools import chunked

from benchmarks.harness.contender import Contender
from benchmarks.harness.data import Example, texts_of
from benchmarks.harness.peers import FASTTEXT
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy
from benchmarks.harness.timing import speeds
from benchmarks.speed.entries import ARCHIVE, SAMPLE, STOCK, STOCK_SPACY, contenders

_STOCK = STOCK_SPACY, STOCK


def in_lists(run: Run) -> Rows:
    rows, texts = scores(run), texts_of(run.held_out()[:SAMPLE])
    # Every fourth of stock's own batches, which pad no more than all of them do.
    batches = list(chunked(sorted(texts, key=len), 32))
    fewer = [text for batch in batches[2::4] for text in batch] or texts
    jobs = {
        name: (each.open(), fewer if name in _STOCK else texts)
        for name, each in contenders(run).items()
    }
    timed = speeds(jobs, rounds=5)
    for figures in timed.values():
        figures["over_fasttext"] = figures["texts_per_second"] / timed[FASTTEXT]["texts_per_second"]
    return {name: rows[name] | timed[name] for name in rows}


def scores(run: Run) -> Rows:
    rows, held_out = {}, run.held_out()
    for name, each in contenders(run).items():
        scored = held_out[:SAMPLE] if name in (*_STOCK, ARCHIVE) else held_out
        rows[name] = run.cache.score(
            f"speed {name} {run.part}", partial(_score, each, scored), each.path
        )
        if len(scored) < len(held_out):
            rows[name]["is_sampled"] = True
    return rows


def _score(contender: Contender, scored: list[Example]) -> dict[str, float]:
    return {"accuracy": accuracy(contender.open()(texts_of(scored)), scored)}
