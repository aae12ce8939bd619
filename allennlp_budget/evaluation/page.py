"""The report as HTML. The template escapes every value, and no script is given a user's text."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from allennlp_budget.evaluation import chart as frame
from allennlp_budget.evaluation.chart import chart
from allennlp_budget.evaluation.evaluator import BUDGETS
from allennlp_budget.evaluation.findings import OURS, TOLERANCES, Example, Findings

_SHOWN_CHARACTERS = 4000


def render(findings: Findings, data_name: str, warning: str | None = None) -> str:
    metrics = findings.task.titles
    axes = [
        (findings.curves, "words_read", "Words read"),
        (findings.curves, "texts_per_second", "Texts per second"),
    ]
    known = "Pieces known" if findings.knows_pieces else "Words known"
    axes.append(({OURS: findings.by_vocab_size}, "vocab_size", known))
    environment = Environment(
        loader=PackageLoader("allennlp_budget.evaluation", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html.jinja").render(
        findings=findings,
        data_name=data_name,
        warning=warning,
        ours=findings.curves[OURS],
        budgets=BUDGETS,
        metrics=metrics,
        choices=[(points, findings.smallest_budget(points)) for points in TOLERANCES],
        charts=[chart(*axis, *metric) for metric in metrics.items() for axis in axes],
        frame=frame,
        pieces=_pieces,
        number=_number,
    )


def _pieces(example: Example) -> Iterator[list[tuple[str, int]]]:
    """Each text as runs of characters, with a bit for each budget that reads the run."""
    keys = ["spans"] if len(example.texts) == 1 else ["premise_spans", "hypothesis_spans"]
    for text, key in zip(example.texts, keys, strict=True):
        bits = np.zeros(min(len(text), _SHOWN_CHARACTERS), np.int64)
        for place, output in enumerate(example.outputs):
            for start, end in getattr(output, key):
                bits[start:end] |= 1 << place
        runs = groupby(zip(text, bits.tolist(), strict=False), key=lambda pair: pair[1])
        pieces = [("".join(char for char, _ in run), mask) for mask, run in runs]
        yield pieces + ([(" […]", 0)] if len(text) > _SHOWN_CHARACTERS else [])


def _number(value: float | dict[str, float]) -> str:
    if not isinstance(value, dict):
        return f"{value:.4g}"
    return ", ".join(
        f"{name} {v:.4g}" if len(value) > 1 else f"{v:.4g}" for name, v in value.items()
    )
