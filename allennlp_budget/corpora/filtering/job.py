"""A whole run of `filter`: what is left to do, and what came of it."""

import math
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from allennlp_budget.corpora.filtering.inputs import Corpus, open_shard
from allennlp_budget.corpora.filtering.journal import Counts, Journal, digest_of
from allennlp_budget.corpora.filtering.top import Cutoff, cutoffs_for
from allennlp_budget.corpora.filtering.work import SCORES, Plan, Report, Task
from allennlp_budget.corpora.filtering.workers import OpenEngine, finished
from allennlp_budget.data.columns import Columns, choose_columns
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.inference.engine import Engine

Progress = Callable[[str, int], AbstractContextManager[Report]]
"""Opens a progress bar with a title and a total of bytes."""


def columns_in(corpus: Corpus, options: ReadOptions, score_field: str) -> Columns:
    """Choose the text's columns once, from the first shard that has rows."""
    faults = []
    for path in corpus.files.values():
        try:
            shard = open_shard(path, options, score_field)
            shard.check()
        except InputError as error:
            faults.append(error)
            continue
        if not (sample := shard.sample()):
            continue
        with located(str(path)):
            if any(score_field in row for row in sample):
                raise InputError(
                    f"it already has a field {shown(score_field)}; name another with --score-field"
                )
            return choose_columns(sample, options, wants_label=False)
    raise faults[0] if faults else InputError(f"{next(iter(corpus.files))}: found no row to score")


@dataclass(frozen=True)
class Outcome:
    counts: list[Counts]
    """Each shard's, in order."""
    skipped: int
    """How many an earlier run had finished."""
    least_score: float | None = None
    """Of the rows that `top` kept, if this run found it."""


@dataclass(frozen=True)
class Job:
    corpus: Corpus
    plan: Plan
    engine: Engine
    open_engine: OpenEngine
    cores: int
    progress: Progress

    def run(self, journal: Journal, min_score: float | None, top: float | None) -> Outcome:
        tasks = [Task(name, path, _version(path)) for name, path in self.corpus.files.items()]
        # Under `top`, what a shard keeps depends on all the others.
        whole = "" if top is None else digest_of([(task.name, task.version) for task in tasks])
        left = [task for task in tasks if not self._is_done(task, journal, whole)]
        least_score = None
        if top is None:
            least = -math.inf if min_score is None else min_score
            left = [replace(task, cutoff=Cutoff(least)) for task in left]
        elif left:
            cutoffs = dict(zip(self.corpus.files, self._top_cutoffs(tasks, top), strict=True))
            left = [replace(task, cutoff=cutoffs[task.name], is_scored=True) for task in left]
            least_score = cutoffs[left[0].name].score
        for task, counts in self._finished("Filtering", left):
            journal.add(task.name, task.version + whole, counts)
        shutil.rmtree(self.plan.output / SCORES, ignore_errors=True)
        found = [journal.counts_of(task.name, task.version + whole) or Counts() for task in tasks]
        return Outcome(found, len(tasks) - len(left), least_score)

    def _is_done(self, task: Task, journal: Journal, whole: str) -> bool:
        folders = filter(None, [self.plan.output, self.plan.rejected])
        is_there = all((folder / task.name).exists() for folder in folders)
        return is_there and journal.counts_of(task.name, task.version + whole) is not None

    def _top_cutoffs(self, tasks: Sequence[Task], percent: float) -> list[Cutoff]:
        (self.plan.output / SCORES).mkdir(exist_ok=True)
        unscored = [task for task in tasks if not task.scores_file(self.plan).exists()]
        for _ in self._finished("Scoring", unscored):
            pass
        return cutoffs_for([task.scores_file(self.plan) for task in tasks], percent)

    def _finished(self, title: str, tasks: Sequence[Task]) -> Iterator[tuple[Task, Counts]]:
        with self.progress(title, sum(task.path.stat().st_size for task in tasks)) as report:
            yield from finished(tasks, self.plan, self.engine, self.open_engine, self.cores, report)


def _version(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} "
