"""A DistilBERT that others fine-tuned on SST-2, kept as it is."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from allennlp_budget.schema.settings import AUTO
from benchmarks.harness.contender import Classify
from benchmarks.harness.data import Example, texts_of
from benchmarks.harness.models import exported
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy
from benchmarks.transformers.plan import distilbert, distilbert_without_labels, without_labels
from benchmarks.transformers.rows import STOCK, Entries, ours, scores, stock_entries, timed


def on_reviews(run: Run) -> Rows:
    sentences, words = (exported(run.cache, distilbert(run, u)) for u in ("sentence", "word"))
    unlabelled = exported(run.cache, distilbert(run, "sentence", has_labels=False))
    entries = stock_entries(run, distilbert(run, "sentence"))
    entries["Sentences, 1"] = ours(sentences, 1)
    for budget in 0.5, 0.3, 0.2, 0.1:
        entries[f"Sentences, {budget}"] = ours(sentences, budget)
        entries[f"Sentences, no labels, {budget}"] = ours(unlabelled, budget)
        entries[f"Words, {budget}"] = ours(words, budget)
        entries[f"First words, {budget}"] = ours(words, budget, "first")
    scored = run.held_out()[:1000]
    return timed(scores(run, entries, scored), entries, scored, 64)


def unlabelled(run: Run) -> Rows:
    return timed(agreements(run), _entries(run), run.held_out(), 256)


def agreements(run: Run) -> Rows:
    return _agreements(run, _entries(run))


def _agreements(run: Run, entries: Entries) -> Rows:
    """With the stock model's answers, beside the accuracy."""
    held_out = run.held_out()
    texts = texts_of(held_out)
    found = {
        name: run.cache.score(f"{name} labels {run.part}", partial(_labels, open_it, texts), path)
        for name, (path, open_it) in entries.items()
    }
    stock = list(map(Example, texts, found[STOCK]))
    return {
        name: {"agreement": accuracy(labels, stock), "accuracy": accuracy(labels, held_out)}
        for name, labels in found.items()
    }


def _labels(open_it: Callable[[], Classify], texts: list[str]) -> list[str]:
    return list(open_it()(texts))


def _entries(run: Run) -> Entries:
    """A max drop of 3 promises 97%. The other is the largest that has 97% on validation texts."""
    archive = distilbert_without_labels(run)
    export, stock = partial(exported, run.cache, archive), stock_entries(run, archive)
    path = export(without_labels(run, "validation"), max_drop=0.5)
    autos = {f"Auto, max drop {drop}": ours(path, AUTO, max_drop=drop) for drop in range(3, 8)}
    tried = _agreements(replace(run, part="validation"), {STOCK: stock[STOCK]} | autos)
    promised = next(iter(autos))
    chosen = [promised, *(name for name in autos if tried[name]["agreement"] >= 97)][-1]
    return stock | {
        "Export, budget 1": ours(path, 1),
        **{name: autos[name] for name in (promised, chosen)},
        "Light export": ours(export(light=True), 1),
    }
