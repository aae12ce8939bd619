"""The benchmark's tables."""

from collections.abc import Iterator
from itertools import product
from statistics import fmean

from benchmarks.table import markdown_table
from benchmarks.words.plan import (
    BUDGETS,
    CLASSIFIERS,
    MAIN_TASKS,
    STOP_WORDS,
    TASKS,
    WHOLE,
    Probe,
)
from benchmarks.words.published import PUBLISHED
from benchmarks.words.results import Results
from benchmarks.words.speed import SELECTION, speeds


def tables(results: Results) -> Iterator[str]:
    for data in MAIN_TASKS:
        yield table_1(results, data)
    yield from (by_budget(results), rationales(results), selection(results))


def table_1(results: Results, data: str) -> str:
    budget = TASKS[data].budget
    methods = {
        "Full text": ("plain", WHOLE),
        "Stop words": ("plain", STOP_WORDS),
        "Bag of words": ("plain", Probe("l1", budget)),
        "First words": ("plain", Probe("first", budget)),
        "Random words": ("plain", Probe("random", budget)),
        "LSTM-Jump": ("lstm_jump", WHOLE),
        "Skim-RNN": ("skim_rnn", WHOLE),
        "Ours, full text": ("ours", WHOLE),
        "Ours, WE selector": ("ours", Probe("we", budget)),
        "Ours, threshold cut": ("ours", Probe(budget=budget, cut="threshold")),
        "Ours": ("ours", Probe(budget=budget)),
    }
    rows = []
    for classifier, (method, (recipe, probe)) in product(CLASSIFIERS, methods.items()):
        if results.has(data, classifier, "plain") and results.measured(
            data, classifier, recipe, probe
        ):
            own = results.at(data, classifier, recipe, probe)
            # A model's own full text is timed in turn with its other rows.
            full = results.at(data, classifier, "ours" if recipe == "ours" else "plain", WHOLE)
            published = PUBLISHED.get((classifier, method), [None] * 3)[MAIN_TASKS.index(data)]
            rows.append(
                [
                    f"{CLASSIFIERS[classifier]}: {method}",
                    own.shown(),
                    f"{own.words_read:.0%}",
                    f"{own.texts_per_second:,.0f}",
                    f"{own.texts_per_second / full.texts_per_second:.1f}x",
                    f"{published[0]} ({published[1]}x)" if published else "",
                ]
            )
    title = f"{TASKS[data].title}, budget {budget}"
    return markdown_table([title, "Accuracy", "Read", "Texts/s", "Speed-up", "Published"], rows)


def by_budget(results: Results) -> str:
    """The same selector on a classifier trained without aggregation, and with it."""
    rows = []
    for data, classifier in product(TASKS, CLASSIFIERS):
        if not results.has(data, classifier, "plain", "ours"):
            continue
        digits = 2 if data == "ratings" else 1
        for recipe, name in ("plain", "without"), ("ours", "with"):
            whole, *cut = (
                results.at(data, classifier, recipe, Probe(budget=b))
                for b in (1.0, *TASKS[data].budgets)
            )
            rows.append(
                [
                    f"{TASKS[data].title}, {CLASSIFIERS[classifier]}, {name}",
                    f"{whole.score:.{digits}f}",
                    *[""] * (len(BUDGETS) - len(cut)),
                    *(f"{each.score:.{digits}f} ({each.distance:.3f})" for each in cut),
                ]
            )
    return markdown_table(["Aggregation", "1.0", *map(str, BUDGETS)], rows)


def rationales(results: Results) -> str:
    by_selector: dict[str, list[dict[str, float]]] = {}
    for job in results.jobs.get(("imdb", "bcn", "ours"), []):
        for name, figures in job.result["rationales"].items():
            by_selector.setdefault(name, []).append(figures)
    rows = [
        [name, *(f"{fmean(run[key] for run in runs):.1%}" for key in ("precision", "recall"))]
        for name, runs in by_selector.items()
    ]
    return markdown_table(["Selector", "Precision", "Recall"], rows)


def selection(results: Results) -> str:
    rows = []
    for (data, classifier, recipe), jobs in results.jobs.items():
        if recipe == "ours" and data in MAIN_TASKS:
            speed = speeds(jobs[0])
            share = speed[WHOLE.key] / speed[SELECTION]
            title = f"{TASKS[data].title}, {CLASSIFIERS[classifier]}"
            rows.append([title, f"{1e6 / speed[SELECTION]:.1f}", f"{share:.1%}"])
    return markdown_table(["Scoring and cutting", "µs per text", "Of a full-text prediction"], rows)
