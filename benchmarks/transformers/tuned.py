"""MiniLM, fine-tuned here."""

from pathlib import Path

from allennlp_budget.api import open_engine
from allennlp_budget.schema.settings import AUTO
from benchmarks.harness.data import Example, examples, file_of
from benchmarks.harness.models import exported
from benchmarks.harness.peers import TFIDF, tfidf
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.transformers.plan import minilm, on_whole_texts
from benchmarks.transformers.rows import (
    STOCK,
    Entries,
    ours,
    scores,
    stock_entries,
    timed,
)

_MOST_DROP = 3


def speed(run: Run) -> Rows:
    entries, scored = _entries(run), _scored(run)
    count = 128 if run.data == "imdb" else 512
    return timed(scores(run, entries, scored), entries, scored, count)


def prepare(run: Run) -> Rows:
    return scores(run, _entries(run), _scored(run))


def _scored(run: Run) -> list[Example]:
    return run.held_out()[: 2000 if run.data == "imdb" else None]


def _entries(run: Run) -> Entries:
    archive, peer = minilm(run), tfidf(run.cache, run.data)
    path, budget = certified_export(run), 0.2 if run.data == "imdb" else 0.5
    drops = sorted({0.5, 1, _chosen_drop(run)})
    return stock_entries(run, on_whole_texts(run)) | {
        TFIDF: (peer.path, peer.open),
        "Export, budget 1": ours(path, 1),
        f"Export, budget {budget}": ours(path, budget),
        **{f"Auto, max drop {drop}": ours(path, AUTO, max_drop=drop) for drop in drops},
        "Light export": ours(exported(run.cache, archive, light=True), 1),
    }


def certified_export(run: Run) -> Path:
    valid = file_of(run.cache, run.data, "validation")
    return exported(run.cache, minilm(run), valid)


def _chosen_drop(run: Run) -> float:
    """The largest bound that is within half a point of stock on validation texts. On reviews
    stock is far below the linear stage, so there it is fixed."""
    if run.data == "imdb":
        return 1
    path, valid = certified_export(run), examples(run.cache, run.data, "validation")
    stock = {STOCK: stock_entries(run, on_whole_texts(run))[STOCK]}

    def gap(drop: float) -> float:
        name = f"Auto, max drop {drop}"
        entries = stock | {name: ours(path, AUTO, max_drop=drop)}
        return float(scores(run, entries, valid, "validation")[name]["gap"])

    frontier = open_engine(path).frontier
    assert frontier is not None
    bounds = [each.max_drop for each in frontier.stored.policies if each.max_drop <= _MOST_DROP]
    return next((drop for drop in reversed(bounds) if gap(drop) >= -0.5), 0)
