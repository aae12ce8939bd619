"""Error against words read and against time, and the representations' distance."""

from pathlib import Path

from matplotlib.figure import Figure

from allennlp_budget.atomic import atomic_path
from benchmarks.words.plan import CLASSIFIERS, MAIN_TASKS, TASKS, WHOLE, Probe
from benchmarks.words.results import Figures, Results

_CURVES = {
    ("bcn", "ours"): ("C0o-", "with aggregation"),
    ("bcn", "plain"): ("C0o--", "without"),
    ("lstm", "ours"): ("C1s-", "with aggregation"),
    ("lstm", "plain"): ("C1s--", "without"),
}
_FAST_READERS = {"lstm_jump": ("C2^", "LSTM-Jump"), "skim_rnn": ("C3v", "Skim-RNN")}


def plot(results: Results, path: Path) -> None:
    figure = Figure(figsize=(12, 10), layout="constrained")
    legend = {}
    for data, column in zip(MAIN_TASKS, figure.subplots(3, 3).T, strict=True):
        by_words, by_time, distance = column
        for style, label, points in _series(results, data):
            errors = [100 - each.score for each in points]
            read = [100 * each.words_read for each in points]
            [legend[label]] = by_words.plot(read, errors, style, markersize=5)
            by_time.plot([1e3 / p.texts_per_second for p in points], errors, style, markersize=5)
            if len(points) > 1:
                distance.plot(read, [each.distance for each in points], style, markersize=5)
        by_words.set(title=TASKS[data].title, xlabel="Words read, %", ylabel="Error, %")
        by_time.set(xlabel="Milliseconds per text", ylabel="Error, %")
        distance.set(xlabel="Words read, %", ylabel="Cosine distance from the whole text")
        for axes in column:
            axes.set_xlim(left=0)
            axes.grid(alpha=0.3)
    figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=6)
    with atomic_path(path) as scratch:
        figure.savefig(scratch, format="png", dpi=85)


def _series(results: Results, data: str) -> list[tuple[str, str, list[Figures]]]:
    budgets = [Probe(budget=budget) for budget in (1.0, *TASKS[data].budgets)]
    curves = [
        (
            style,
            f"{CLASSIFIERS[model]}, {label}",
            [results.at(data, model, recipe, b) for b in budgets],
        )
        for (model, recipe), (style, label) in _CURVES.items()
        if results.has(data, model, recipe)
    ]
    return curves + [
        (style, label, [results.at(data, "lstm", recipe, WHOLE)])
        for recipe, (style, label) in _FAST_READERS.items()
        if results.has(data, "lstm", recipe)
    ]
