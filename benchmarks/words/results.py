"""The jobs' figures, gathered over seeds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.words.plan import Probe
from benchmarks.words.run import Job
from benchmarks.words.speed import speeds

Training = tuple[str, str, str]
"""Data, classifier and recipe."""


@dataclass(frozen=True)
class Figures:
    score: float
    """Accuracy in percent, or MSE."""
    deviation: float | None
    words_read: float
    distance: float
    texts_per_second: float
    """Of the extended seed's model, whose job comes first."""

    def shown(self, digits: int = 1) -> str:
        spread = "" if self.deviation is None else f" ± {self.deviation:.{digits}f}"
        return f"{self.score:.{digits}f}{spread}"


class Results:
    def __init__(self, jobs: Sequence[Job]) -> None:
        self.jobs: defaultdict[Training, list[Job]] = defaultdict(list)
        for job in jobs:
            self.jobs[job.data, job.classifier, job.recipe].append(job)

    def has(self, data: str, classifier: str, *recipes: str) -> bool:
        return all((data, classifier, recipe) in self.jobs for recipe in recipes)

    def measured(self, data: str, classifier: str, recipe: str, probe: Probe) -> bool:
        jobs = self.jobs.get((data, classifier, recipe), [])
        return any(probe.key in job.result for job in jobs)

    def at(self, data: str, classifier: str, recipe: str, probe: Probe) -> Figures:
        jobs = self.jobs[data, classifier, recipe]
        runs = [job.result[probe.key] for job in jobs if probe.key in job.result]
        scores = np.array([run["score"] for run in runs]) * (1 if data == "ratings" else 100)
        return Figures(
            scores.mean(),
            scores.std() if len(runs) > 1 else None,
            float(np.mean([run["words_read"] for run in runs])),
            float(np.mean([run["distance"] for run in runs])),
            speeds(jobs[0])[probe.key],
        )
