from argparse import ArgumentParser
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import transformers
from benchmarks.harness.archives import opened
from benchmarks.harness.contender import Classify, Contender
from benchmarks.harness.data import Example, examples, texts_of, write
from benchmarks.harness.models import exported
from benchmarks.harness.peers import TFIDF, tfidf
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run, Table, main
from benchmarks.harness.scores import are_right
from benchmarks.harness.timing import speeds
from benchmarks.transformers.plan import distilbert, minilm, on_whole_texts
from benchmarks.transformers.stock import plain_int8, stock, write_plain_int8

STOCK, PLAIN = "Stock, whole texts", "Plain int8, whole texts"

Entries = dict[str, tuple[Path, Callable[[], Classify]]]
"""A row's model, and a way to open it."""


def fine_tuned(run: Run) -> Rows:
    archive, is_long = minilm(run, run.data), run.data == "imdb"
    valid = examples(run.cache, run.data, "validation")[: 1000 if is_long else None]
    file = run.cache.file("data", f"{run.data}-calibration.jsonl", lambda to: write(to, valid))
    peer, entries = tfidf(run.cache, run.data), _stock(run, on_whole_texts(run))
    entries[TFIDF] = peer.path, peer.open
    for budget in (1, 0.3, 0.2, 0.15, 0.1) if is_long else (1, 0.5):
        entries[f"Export, budget {budget}"] = _ours(exported(run.cache, archive), budget)
    for drop in (0.5,) if is_long else (0.5, 1, 1.5, 2):
        path = exported(run.cache, archive, file, max_drop=drop)
        entries[f"Auto, max drop {drop}"] = _ours(path, "auto")
    scored = run.held_out()[: 2000 if is_long else None]
    return _timed(_scores(run, entries, scored), entries, scored, 128 if is_long else 1024)


def long_reviews(run: Run) -> Rows:
    """Those that do not fit the encoder's window, where even budget 1 must choose."""
    archives = {"Whole-text model": on_whole_texts(run), "Ours": minilm(run, "imdb")}
    entries = {
        f"{title}, {words} words": _ours(exported(run.cache, archive), 1, selector)
        for title, archive in archives.items()
        for words, selector in (("first", "first"), ("best", "words"))
    }
    pieces = _model(archives["Ours"]).pieces
    long = [e for e in run.held_out() if len(pieces.encode([e.text])[0]) > pieces.window]
    return _scores(run, entries, long[:1000])


def kept(run: Run) -> Rows:
    sentences, words = (exported(run.cache, distilbert(run, u)) for u in ("sentence", "word"))
    unlabelled = exported(run.cache, distilbert(run, "sentence", has_labels=False))
    entries = _stock(run, distilbert(run, "sentence")) | {"Sentences, 1": _ours(sentences, 1)}
    for budget in 0.5, 0.3, 0.2, 0.1:
        entries[f"Sentences, {budget}"] = _ours(sentences, budget)
        entries[f"Sentences, no labels, {budget}"] = _ours(unlabelled, budget)
        entries[f"Words, {budget}"] = _ours(words, budget)
        entries[f"First words, {budget}"] = _ours(words, budget, "first")
    scored = run.held_out()[:1000]
    return _timed(_scores(run, entries, scored), entries, scored, 64)


def _stock(run: Run, archive: Path) -> Entries:
    """Each has the batch size, of 1, 8 and 32, at which it was fastest on validation texts."""
    model, sizes = _model(archive), (1, 1) if run.data == "imdb" else (32, 8)
    name = f"{archive.parent.name}-int8.onnx"
    graph = run.cache.file("peers", name, partial(write_plain_int8, model), [archive])
    return {
        STOCK: (archive, partial(stock, model, sizes[0])),
        PLAIN: (graph, partial(plain_int8, model, graph, sizes[1])),
    }


def _ours(
    path: Path, budget: Any, selector: str | None = None
) -> tuple[Path, Callable[[], Classify]]:
    return path, Contender("ours", path, budget, selector).open


@cache
def _model(archive: Path) -> Any:
    return opened(archive).model.eval()


def _scores(run: Run, entries: Entries, scored: list[Example]) -> Rows:
    """The gap is from the first row, with the standard error of the paired difference."""

    def measure(name: str) -> list[int]:
        return are_right(entries[name][1]()(texts_of(scored)), scored)

    right = {
        name: np.array(run.cache.score(f"{name} {run.part} each", partial(measure, name), path))
        for name, (path, _) in entries.items()
    }
    rows, (first, *others) = {n: {"accuracy": 100 * e.mean()} for n, e in right.items()}, right
    for name in others:
        gaps = 100 * (right[name] - right[first])
        rows[name] |= {"gap": gaps.mean(), "gap_error": gaps.std() / len(gaps) ** 0.5}
    return rows


def _timed(rows: Rows, entries: Entries, scored: list[Example], count: int) -> Rows:
    # Few texts reach auto's network, so a small sample of them would be luck.
    jobs = {
        name: (open_it(), texts_of(scored[: 2048 if name.startswith("Auto") else count]))
        for name, (_, open_it) in entries.items()
    }
    timed = speeds(jobs, 3)
    for name, figures in timed.items():
        rows[name] |= figures
        for key, peer in ("over_stock", STOCK), ("over_plain", PLAIN):
            rows[name][key] = figures["texts_per_second"] / timed[peer]["texts_per_second"]
    return rows


if __name__ == "__main__":
    tables = {
        "minilm": Table(fine_tuned, ["imdb", "ag_news", "sst"], [3]),
        "long": Table(long_reviews, ["imdb"], [3]),
        "distilbert": Table(kept, ["imdb"], [3]),
    }
    main("transformers", tables, ArgumentParser(description=transformers.__doc__))
