"""The tables and the plot."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from allennlp_budget.atomic import atomic_path
from benchmarks.headline.entries import FASTTEXT, LINEAR, STOCK_OUR_WORDS, TFIDF
from benchmarks.table import markdown_table
from benchmarks.words.plan import TASKS

Results = Mapping[str, Mapping[str, Any]]

_HEADER = (
    "Accuracy",
    "Texts/s",
    "Over stock",
    "p50, ms",
    "p99, ms",
    "Size, MB",
    "Peak, MB",
    "Start, s",
)
_SERIES = {
    "Export": ("C0o-", "Export, at budgets 1 to 0.1"),
    "Auto": ("C3*-", "Auto, at each max drop"),
    LINEAR: ("C1D", LINEAR),
    TFIDF: ("C2s", TFIDF),
    FASTTEXT: ("C4^", FASTTEXT),
}


def tables(results: Results) -> Iterator[str]:
    for data, result in results.items():
        figures = result["figures"]
        rows = [
            _row(name, each, figures[STOCK_OUR_WORDS]["speed"]) for name, each in figures.items()
        ]
        yield markdown_table([TASKS[data].title, *_HEADER], rows)
    yield from (_factors(results), _drops(results), _agreement(results))


def _row(name: str, figures: Mapping[str, Any], stock: float) -> list[str]:
    return [
        name,
        f"{figures['accuracy']:.2f}" + "†" * figures["is_sampled"],
        f"{figures['speed']:,.0f} ± {100 * np.std(figures['speeds']) / figures['speed']:.0f}%",
        f"{figures['speed'] / stock:.1f}x",
        *(f"{each:.2f}" for each in figures["latency"]),
        f"{figures['size'] / 1e6:.{3 if figures['size'] < 1e6 else 1}f}",
        f"{figures['memory'] / 1e6:,.0f}",
        f"{figures['start_up']:.2f}",
    ]


def _factors(results: Results) -> str:
    rows = []
    for data, result in results.items():
        budget = TASKS[data].budget
        cut = (f"{kind}, budget {budget}" for kind in ("Archive", "Forced float", "Export"))
        steps = STOCK_OUR_WORDS, "Archive, budget 1", *cut, "Auto, max drop 0.5"
        speeds = [result["figures"][name]["speed"] for name in steps]
        gains = [after / before for before, after in [*pairwise(speeds), (speeds[0], speeds[-1])]]
        rows.append([f"{TASKS[data].title}, budget {budget}", *(f"{g:.2f}x" for g in gains)])
    factors = "Predictor", "Selection", "Runtime", "Quantisation", "Cascade", "In all"
    return markdown_table(["Gain over stock", *factors], rows)


def _drops(results: Results) -> str:
    rows = [
        [
            f"{TASKS[data].title}, {each['precision']}",
            f"{each['max_drop']:g}",
            f"{each['best']:.2f}",
            f"{each['drop']:.2f} ± {each['error']:.2f}",
            ", ".join(f"{name} {share:.1%}" for name, share in each["shares"].items()),
        ]
        for data, result in results.items()
        for each in result["drops"]
    ]
    return markdown_table(["Auto", "Max drop", "Best policy", "Drop", "Who answers"], rows)


def _agreement(results: Results) -> str:
    rows = [
        [TASKS[data].title, *(f"{count:,}" for count in result["agreement"].values())]
        for data, result in results.items()
    ]
    return markdown_table(["Float export and archive", "Texts", "Same label", "Same words"], rows)


def plot(results: Results, path: Path) -> None:
    figure = Figure(figsize=(12, 4.7), layout="constrained")
    all_axes = figure.subplots(1, len(results), squeeze=False)[0]
    for axes, (data, result) in zip(all_axes, results.items(), strict=True):
        for key, (style, label) in _SERIES.items():
            points = [
                each
                for name, each in result["figures"].items()
                if name == key or (key in ("Export", "Auto") and name.startswith(key))
            ]
            speeds, scores = ([each[field] for each in points] for field in ("speed", "accuracy"))
            axes.plot(speeds, scores, style, label=label, markersize=11 if key == "Auto" else 6)
        # Its accuracy is from a sample, and so has no place among the others.
        stock = result["figures"][STOCK_OUR_WORDS]["speed"]
        axes.axvline(stock, color="grey", linestyle=":", label="Stock AllenNLP's speed")
        axes.set(title=TASKS[data].title, xscale="log", xlabel="Texts per second, one thread")
        axes.grid(alpha=0.3)
    all_axes[0].set_ylabel("Accuracy, %")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    with atomic_path(path) as scratch:
        figure.savefig(scratch, format="png", dpi=90)
