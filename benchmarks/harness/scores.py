"""Figures from answers and from times. Accuracy is in percent."""

from collections.abc import Sequence
from statistics import fmean, median, pstdev
from typing import Any

import numpy as np

from benchmarks.harness.data import Example
from benchmarks.harness.timing import Cost


def are_right(labels: Sequence[Any], truths: Sequence[Example]) -> list[int]:
    return [int(label == each.label) for label, each in zip(labels, truths, strict=True)]


def accuracy(labels: Sequence[Any], truths: Sequence[Example]) -> float:
    return 100 * fmean(are_right(labels, truths))


def over_seeds(name: str, values: Sequence[float]) -> dict[str, float]:
    """The mean, and the standard deviation if there are several."""
    return {name: fmean(values)} | ({f"{name}_spread": pstdev(values)} if values[1:] else {})


def percentiles(seconds: Sequence[float]) -> dict[str, float]:
    p50, p99 = 1000 * np.percentile(seconds, [50, 99])
    return {"p50_ms": p50, "p99_ms": p99}


def over_runs(costs: Sequence[Cost]) -> dict[str, float]:
    """The medians, and the range of the times if there are several."""
    seconds = [each.seconds for each in costs]
    ends = {"least_seconds": min(seconds), "most_seconds": max(seconds)} if costs[1:] else {}
    return {"seconds": median(seconds), **ends, "peak_mb": median(each.peak_mb for each in costs)}
