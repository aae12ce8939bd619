"""Speeds that can be compared with each other."""

import random
import time
from collections.abc import Callable, Sequence
from math import ceil
from statistics import median
from typing import NamedTuple

from allennlp_budget.schema.records import Record

ROUNDS = 5
_LEAST_SECONDS, _USUAL_SECONDS = 0.004, 0.15
_LEAST_TEXTS = 8

Job = tuple[Callable[[Sequence[Record]], object], float]
"""What answers for some texts, and a first guess at its speed."""


class Speed(NamedTuple):
    """In texts per second."""

    median: float
    low: float
    high: float


def speeds(jobs: Sequence[Job], records: Sequence[Record]) -> list[Speed]:
    """The jobs take turns, so that a slow spell of the machine falls on all of them.

    A slow job gets only some of the texts in a round: others each time, and of all lengths.
    """
    by_length = sorted(records, key=lambda each: sum(map(len, each.texts)))
    found: list[list[float]] = [[] for _ in jobs]
    for turn in range(ROUNDS):
        for (call, guess), own in zip(jobs, found, strict=True):
            step = max(1, len(records) // max(_LEAST_TEXTS, ceil(guess * _USUAL_SECONDS)))
            texts = by_length[step * (2 * turn + 1) // (2 * ROUNDS) :: step]
            random.Random(turn).shuffle(texts)
            done, start = 0, time.perf_counter()
            while not done or time.perf_counter() - start < _LEAST_SECONDS:
                call(texts)
                done += len(texts)
            own.append(done / (time.perf_counter() - start))
    return [Speed(median(each), min(each), max(each)) for each in found]
