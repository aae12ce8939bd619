"""The work on one shard: scoring its rows, and writing each to its one place."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from allennlp_budget.atomic import atomic_path
from allennlp_budget.collector import collector_relaxed
from allennlp_budget.corpora.filtering.inputs import open_shard
from allennlp_budget.corpora.filtering.journal import Counts, digest_of
from allennlp_budget.corpora.filtering.shard import BadRow, Chunk, Shard, Write
from allennlp_budget.corpora.filtering.top import Cutoff
from allennlp_budget.corpora.scoring import Scorer, Scores
from allennlp_budget.data.columns import Columns
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.errors import InputError
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.streaming import in_order
from allennlp_budget.schema.settings import Settings

BAD_ROWS = "_bad_rows"
"""The output's folder for them. Spark, Arrow and our own commands pass over such a name."""
SCORES = ".filter-scores"

Report = Callable[[int], None]
"""Is told how many more of the input's bytes are done."""


@dataclass(frozen=True)
class Plan:
    """All that a worker needs beside the model."""

    output: Path
    rejected: Path | None
    options: ReadOptions
    columns: Columns
    score_field: str
    output_column: int
    """The place of the scored label among the model's."""
    settings: Settings

    def bad_rows_file(self, name: str) -> Path:
        return self.output / BAD_ROWS / f"{name}.jsonl"


@dataclass(frozen=True)
class Task:
    name: str
    """The shard's path under the output folder."""
    path: Path
    version: str
    """It changes if the shard does."""
    cutoff: Cutoff | None = None
    """Without one, the shard is only scored."""
    is_scored: bool = False

    def scores_file(self, plan: Plan) -> Path:
        return plan.output / SCORES / digest_of([self.name, self.version])


def work_on(task: Task, plan: Plan, engine: Engine, report: Report) -> Counts:
    """Nothing is left under a final name unless it is whole."""
    counts = Counts()
    with ExitStack() as stack, collector_relaxed():
        try:
            shard = open_shard(task.path, plan.options, plan.score_field)
            shard.check()
        except (InputError, OSError) as error:
            report(task.path.stat().st_size if task.path.exists() else 0)
            with _setting_aside(task, plan, counts) as set_aside:
                set_aside(BadRow(1, f"the file could not be read ({error})", None))
            if task.cutoff is None:
                task.scores_file(plan).touch()
            return counts
        scored = _scored(shard, task, plan, engine, report)
        if task.cutoff is None:
            with atomic_path(task.scores_file(plan)) as scratch, scratch.open("wb") as file:
                file.writelines(scores.tobytes() for _, scores in scored)
            return counts
        keep = stack.enter_context(_output(shard, plan.output / task.name))
        reject = plan.rejected and stack.enter_context(_output(shard, plan.rejected / task.name))
        set_aside = stack.enter_context(_setting_aside(task, plan, counts))
        for chunk, scores in scored:
            is_kept = task.cutoff.keeps(scores) & chunk.are_given
            keep(chunk, is_kept, scores)
            if reject:
                reject(chunk, ~is_kept, scores)
            for row in chunk.bad:
                set_aside(row)
            counts.kept += int(is_kept.sum())
            counts.rejected += int((~is_kept).sum())
    return counts


def _scored(
    shard: Shard, task: Task, plan: Plan, engine: Engine, report: Report
) -> Iterator[tuple[Chunk, Scores]]:
    scorer = Scorer(engine, plan.settings)
    size = task.path.stat().st_size

    def score(chunk: Chunk) -> tuple[Chunk, Scores]:
        logits = scorer.logits(tuple(chunk.texts))
        if plan.settings.min_recall is not None:
            chunk.are_given = scorer.are_given(logits)[:, plan.output_column]
        return chunk, scorer.scores(logits)[:, plan.output_column]

    def recall(chunks: Iterator[Chunk]) -> Iterator[tuple[Chunk, Scores]]:
        with task.scores_file(plan).open("rb") as file:
            for chunk in chunks:
                scores = np.fromfile(file, np.float64, len(chunk.rows))
                if len(scores) < len(chunk.rows):
                    raise InputError(f"{task.path} changed while it was read; run this again")
                yield chunk, scores

    chunks = shard.chunks(plan.columns)
    scored = recall(chunks) if task.is_scored else in_order(score, chunks, engine.batches_at_once)
    done = 0
    for chunk, scores in scored:
        yield chunk, scores
        report(max(0, chunk.position - done))
        done = max(done, chunk.position)
    report(size - done)


@contextmanager
def _output(shard: Shard, path: Path) -> Iterator[Write]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(path) as scratch, shard.writing(scratch) as write:
        yield write


@contextmanager
def _setting_aside(task: Task, plan: Plan, counts: Counts) -> Iterator[Callable[[BadRow], None]]:
    """A shard has a file of bad rows only if it has any."""
    path = plan.bad_rows_file(task.name)
    path.unlink(missing_ok=True)
    with ExitStack() as stack:
        files: list[TextIO] = []

        def set_aside(row: BadRow) -> None:
            if not files:
                path.parent.mkdir(parents=True, exist_ok=True)
                scratch = stack.enter_context(atomic_path(path))
                files.append(stack.enter_context(scratch.open("w", encoding="utf-8")))
                counts.first_fault = f"{task.name}, line {row.line}: {row.error}"
            files[0].write(json.dumps({"file": task.name, **row._asdict()}) + "\n")
            counts.bad += 1

        yield set_aside
