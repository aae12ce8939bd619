"""Figures from answers. Accuracy is in percent."""

from collections.abc import Sequence
from statistics import fmean, pstdev
from typing import Any

from benchmarks.harness.data import Example


def are_right(labels: Sequence[Any], truths: Sequence[Example]) -> list[int]:
    return [int(label == each.label) for label, each in zip(labels, truths, strict=True)]


def accuracy(labels: Sequence[Any], truths: Sequence[Example]) -> float:
    return 100 * fmean(are_right(labels, truths))


def over_seeds(name: str, values: Sequence[float]) -> dict[str, float]:
    """The mean, and the standard deviation if there are several."""
    return {name: fmean(values)} | ({f"{name}_spread": pstdev(values)} if values[1:] else {})
