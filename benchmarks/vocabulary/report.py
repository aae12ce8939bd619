"""The benchmark's tables and its plot."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
from matplotlib.figure import Figure

from allennlp_budget.atomic import atomic_path
from allennlp_budget.evaluation.vocabulary_curve import VocabularyCurve
from benchmarks.table import markdown_table
from benchmarks.vocabulary.plan import TASKS, VARIANTS, WORD_BUDGETS
from benchmarks.vocabulary.run import Job

RANDOM = "Random"


def curves_by_method(jobs: Sequence[Job], data: str) -> dict[str, list[VocabularyCurve]]:
    methods: dict[str, list[VocabularyCurve]] = {RANDOM: []}
    for job in jobs:
        if job.data == data:
            result = job.result()
            found = [(VARIANTS[job.variant][name], c) for name, c in result["curves"].items()]
            for title, curve in found + [(RANDOM, c) for c in result.get("random_curves", [])]:
                accuracy_at = {int(size): accuracy for size, accuracy in curve.items()}
                methods.setdefault(title, []).append(
                    VocabularyCurve(accuracy_at, result["full_size"], result["full_accuracy"])
                )
    return {title: curves for title, curves in methods.items() if curves}


def methods_table(jobs: Sequence[Job], data: str) -> str:
    methods = curves_by_method(jobs, data)
    rows = [
        [
            title,
            _spread([100 * curve.full_accuracy for curve in curves], 1),
            _spread([curve.auc() for curve in curves], 3),
            *(f"{geometric_mean(c.vocab_at(lost) for c in curves):,.0f}" for lost in (3, 5)),
        ]
        for title, curves in methods.items()
    ]
    words = next(iter(methods.values()))[0].full_size
    title = f"{TASKS[data].title}, {words:,} words"
    return markdown_table([title, "Full accuracy", "AUC", "Vocab@-3%", "Vocab@-5%"], rows)


def word_selectors_table(jobs: Sequence[Job]) -> str:
    results = [each for job in jobs if (each := job.result().get("word_selectors"))]
    rows = [
        [name, *(f"{100 * mean:.1f}" for mean in np.mean([each[name] for each in results], axis=0))]
        for name in (results[0] if results else [])
    ]
    return markdown_table(["Selector, AG News", *(f"Budget {b}" for b in WORD_BUDGETS)], rows)


def plot(jobs: Sequence[Job], path: Path) -> None:
    figure = Figure(figsize=(11, 8), layout="constrained")
    sets = list(dict.fromkeys(job.data for job in jobs))
    for number, data in enumerate(sets, start=1):
        axes = figure.add_subplot(2, 2, number)
        for title, curves in curves_by_method(jobs, data).items():
            sizes = [size for size, _ in curves[0].points()]
            percent = 100 * np.array([[accuracy for _, accuracy in c.points()] for c in curves])
            if title == RANDOM:
                axes.fill_between(sizes, percent.min(0), percent.max(0), color="0.88", label=title)
            else:
                style = "--" if "aggregated" in title else "-"
                axes.plot(sizes, percent.mean(0), style, label=title)
        axes.set(title=TASKS[data].title, xscale="log", xlabel="Words known", ylabel="Accuracy, %")
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    with atomic_path(path) as scratch:
        figure.savefig(scratch, format="png", dpi=90)


def _spread(values: Sequence[float], digits: int) -> str:
    return f"{fmean(values):.{digits}f} ± {np.std(values):.{digits}f}"
