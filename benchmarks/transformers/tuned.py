"""MiniLM, fine-tuned here."""

from collections import Counter
from functools import partial
from itertools import pairwise
from pathlib import Path

from allennlp_budget.api import open_engine
from allennlp_budget.core.batch import Batch
from allennlp_budget.inference.cascade import Cascade
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.settings import AUTO, Settings
from benchmarks.harness.data import Example, examples, file_of, texts_of
from benchmarks.harness.models import exported
from benchmarks.harness.peers import TFIDF, tfidf
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.timing import speeds
from benchmarks.speed.small import megabytes
from benchmarks.transformers.plan import minilm, on_whole_texts
from benchmarks.transformers.rows import (
    STOCK,
    Entries,
    model_of,
    ours,
    scores,
    stock_entries,
    timed,
)

_MOST_DROP = 3
_ALL = 30_522  # With a size given, an export leaves out the stages of auto.
_PIECES = 8000, 4000, 2000, 1000


def speed(run: Run) -> Rows:
    entries, scored = _entries(run), _scored(run)
    count = 128 if run.data == "imdb" else 512
    return timed(scores(run, entries, scored), entries, scored, count)


def prepare(run: Run) -> Rows:
    return scores(run, _entries(run), _scored(run))


def stages(run: Run) -> Rows:
    """A stage's time is what the policy gains by it. The first has the splitting and the output."""
    engine, texts = open_engine(certified_export(run), threads=1), texts_of(_scored(run))[:2048]
    auto, jobs = Settings(max_drop=_chosen_drop(run)), {}
    policy = engine.cascade(auto).policy
    answered = Counter(each.stage for each in engine.answer(texts, auto, False))
    for count, step in enumerate(policy, start=1):
        cascade = Cascade(policy[:count], engine.task, engine.lexicon, engine.dials, auto)
        jobs[step.stage.name] = partial(_through, engine, cascade), texts
    times = [0, *(1 / each["texts_per_second"] for each in speeds(jobs, 3).values())]
    return {
        name: {"answers": answered[name] / len(texts), "time_share": (after - before) / times[-1]}
        for name, (before, after) in zip(jobs, pairwise(times), strict=True)
    }


def _through(engine: Engine, cascade: Cascade, texts: list[str]) -> object:
    return cascade.run(Batch.read(texts, engine.lexicon, engine.dials.cutting.unit), False)


def sizes(run: Run) -> Rows:
    archive, valid = minilm(run, run.data), file_of(run.cache, run.data, "validation")
    paths = {
        "Float": exported(run.cache, archive, precision="float", vocab_size=_ALL),
        f"All {_ALL:,} pieces": exported(run.cache, archive, valid, vocab_size=_ALL),
        **{f"{n:,} pieces": exported(run.cache, archive, valid, vocab_size=n) for n in _PIECES},
    }
    rows = scores(run, {name: ours(path, 1) for name, path in paths.items()}, run.held_out())
    return {name: rows[name] | {"size_mb": megabytes(path)} for name, path in paths.items()}


def long_reviews(run: Run) -> Rows:
    """Those that do not fit the encoder's window, where even budget 1 must choose."""
    archives = {"Whole-text model": on_whole_texts(run), "Ours": minilm(run, "imdb")}
    entries = {
        f"{title}, {words} words": ours(exported(run.cache, archive), 1, selector)
        for title, archive in archives.items()
        for words, selector in (("first", "first"), ("best", "words"))
    }
    pieces = model_of(archives["Ours"]).pieces
    long = [e for e in run.held_out() if len(pieces.encode([e.text])[0]) > pieces.window]
    return scores(run, entries, long[:1000])


def _scored(run: Run) -> list[Example]:
    return run.held_out()[: 2000 if run.data == "imdb" else None]


def _stock(run: Run) -> Path:
    """On reviews our own weights do no worse on whole texts, and save a training."""
    return minilm(run, run.data) if run.data == "imdb" else on_whole_texts(run)


def _entries(run: Run) -> Entries:
    archive, peer = minilm(run, run.data), tfidf(run.cache, run.data)
    path, budget = certified_export(run), 0.2 if run.data == "imdb" else 0.5
    drops = sorted({0.5, 1, _chosen_drop(run)})
    return stock_entries(run, _stock(run)) | {
        TFIDF: (peer.path, peer.open),
        "Export, budget 1": ours(path, 1),
        f"Export, budget {budget}": ours(path, budget),
        **{f"Auto, max drop {drop}": ours(path, AUTO, max_drop=drop) for drop in drops},
        "Light export": ours(exported(run.cache, archive, light=True), 1),
    }


def certified_export(run: Run) -> Path:
    valid = file_of(run.cache, run.data, "validation")
    return exported(run.cache, minilm(run, run.data), valid)


def _chosen_drop(run: Run) -> float:
    """The largest bound that is within half a point of stock on validation texts. On reviews
    stock is far below the linear stage, so there it is fixed."""
    if run.data == "imdb":
        return 1
    path, valid = certified_export(run), examples(run.cache, run.data, "validation")
    stock = {STOCK: stock_entries(run, _stock(run))[STOCK]}

    def gap(drop: float) -> float:
        name = f"Auto, max drop {drop}"
        entries = stock | {name: ours(path, AUTO, max_drop=drop)}
        return float(scores(run, entries, valid, "validation")[name]["gap"])

    frontier = open_engine(path).frontier
    assert frontier is not None
    bounds = [each.max_drop for each in frontier.stored.policies if each.max_drop <= _MOST_DROP]
    return next((drop for drop in reversed(bounds) if gap(drop) >= -0.5), 0)
