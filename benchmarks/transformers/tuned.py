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
from benchmarks.harness.data import Example, examples, file_of, texts_of, write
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

_DROPS = 2, 1.5, 1, 0.5
_PIECES = 8000, 4000, 2000, 1000


def speed(run: Run) -> Rows:
    entries, scored = _entries(run), _scored(run)
    count = 128 if run.data == "imdb" else 512
    return timed(scores(run, entries, scored), entries, scored, count)


def prepare(run: Run) -> Rows:
    return scores(run, _entries(run), _scored(run))


def stages(run: Run) -> Rows:
    """A stage's time is what the policy gains by it. The first has the splitting and the output."""
    engine, texts = open_engine(_chosen(run)[1], threads=1), texts_of(_scored(run))[:2048]
    auto, jobs = Settings(AUTO), {}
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
        "Float": exported(run.cache, archive, precision="float"),
        "All 30,522 pieces": exported(run.cache, archive, valid),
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
    (drop, path), budget = _chosen(run), 0.2 if run.data == "imdb" else 0.5
    return stock_entries(run, _stock(run)) | {
        TFIDF: (peer.path, peer.open),
        "Export, budget 1": ours(path, 1),
        f"Export, budget {budget}": ours(path, budget),
        f"Auto, max drop {drop}": ours(path, AUTO),
        "Light export": ours(exported(run.cache, archive, light=True), 1),
    }


def _chosen(run: Run) -> tuple[float, Path]:
    """The export with the largest max drop that is within half a point of stock on validation
    texts. On reviews stock is far below the linear stage, so there it is the smallest."""
    archive, is_long = minilm(run, run.data), run.data == "imdb"
    valid = examples(run.cache, run.data, "validation")[: 1000 if is_long else None]
    file = run.cache.file("data", f"{run.data}-calibration.jsonl", lambda to: write(to, valid))
    for drop in () if is_long else _DROPS[:-1]:
        path = exported(run.cache, archive, file, max_drop=drop)
        entries = {STOCK: stock_entries(run, _stock(run))[STOCK], AUTO: ours(path, AUTO)}
        if scores(run, entries, valid, "validation")[AUTO]["gap"] >= -0.5:
            return drop, path
    return _DROPS[-1], exported(run.cache, archive, file, max_drop=_DROPS[-1])
