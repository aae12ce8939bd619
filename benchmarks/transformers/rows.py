"""Rows of accuracy and speed, beside a stock model's."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness.archives import opened
from benchmarks.harness.contender import Classify, Contender
from benchmarks.harness.data import Example, texts_of
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import are_right
from benchmarks.harness.timing import speeds
from benchmarks.transformers.stock import plain_int8, stock, write_plain_int8

STOCK, PLAIN = "Stock, whole texts", "Plain int8, whole texts"

Opener = tuple[Path, Callable[[], Classify]]
"""A row's model, and a way to open it."""
Entries = dict[str, Opener]


def stock_entries(run: Run, archive: Path) -> Entries:
    """Each has the batch size, of 1, 8 and 32, at which it was fastest on validation texts."""
    model, sizes = model_of(archive), (1, 1) if run.data == "imdb" else (32, 8)
    name = f"{archive.parent.name}-int8.onnx"
    graph = run.cache.file("peers", name, partial(write_plain_int8, model), [archive])
    return {
        STOCK: (archive, partial(stock, model, sizes[0])),
        PLAIN: (graph, partial(plain_int8, model, graph, sizes[1])),
    }


def ours(
    path: Path, budget: Any, selector: str | None = None, max_drop: float | None = None
) -> Opener:
    return path, Contender("ours", path, budget, selector, max_drop).open


@cache
def model_of(archive: Path) -> Any:
    return opened(archive).model.eval()


def scores(run: Run, entries: Entries, scored: list[Example], part: str | None = None) -> Rows:
    """The gap is from the first row, with the standard error of the paired difference."""

    def measure(name: str) -> list[int]:
        return are_right(entries[name][1]()(texts_of(scored)), scored)

    right = {
        name: np.array(run.cache.score(f"{name} {part or run.part}", partial(measure, name), path))
        for name, (path, _) in entries.items()
    }
    rows, (first, *others) = {n: {"accuracy": 100 * e.mean()} for n, e in right.items()}, right
    for name in others:
        gaps = 100 * (right[name] - right[first])
        rows[name] |= {"gap": gaps.mean(), "gap_error": gaps.std() / len(gaps) ** 0.5}
    return rows


def timed(rows: Rows, entries: Entries, scored: list[Example], count: int) -> Rows:
    # Few texts reach auto's network, so a small sample of them would be luck.
    jobs = {
        name: (open_it(), texts_of(scored[: 2048 if "auto" in name.lower() else count]))
        for name, (_, open_it) in entries.items()
    }
    found = speeds(jobs, 3)
    for name, figures in found.items():
        rows[name] |= figures
        for key, peer in ("over_stock", STOCK), ("over_plain", PLAIN):
            rows[name][key] = figures["texts_per_second"] / found[peer]["texts_per_second"]
    return rows
