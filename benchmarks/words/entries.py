"""A table as a list of entries: each is a training, and a way to read with its model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness.archives import metrics, predictor
from benchmarks.harness.data import texts_of
from benchmarks.harness.models import WARM_START, trained
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run, Table
from benchmarks.harness.scores import accuracy
from benchmarks.harness.timing import speeds

_TIMED_WORDS = 50_000


@dataclass(frozen=True)
class Training:
    name: str
    snippet: str
    """Jsonnet, in which `recipes` is known."""

    def archive(self, run: Run) -> Path:
        snippet = f"local recipes = import 'recipes.libsonnet'; {self.snippet}"
        return trained(run.cache, f"{run.data}-{self.name}", snippet, run.seed)


@dataclass(frozen=True)
class Entry:
    training: Training
    settings: Mapping[str, Any] = field(default_factory=dict)
    is_warm: bool = False
    """Whether it is the model as it was before any fragment."""
    skips: bool = False
    """Whether the network itself skips words."""
    paper: Mapping[str, float] = field(default_factory=dict)

    def archive(self, run: Run) -> Path:
        path = self.training.archive(run)
        return path.with_name(WARM_START) if self.is_warm else path


Entries = Callable[[Run], Mapping[str, Entry]]


def table_of(entries: Entries, sets: Sequence[str], is_timed: bool = False) -> Table:
    """A timed table gives each row's speed-up over its first."""
    return Table(partial(_rows, entries, is_timed), sets, [13], prepare=partial(scores, entries))


def scores(entries: Entries, run: Run) -> Rows:
    rows = {}
    for name, entry in entries(run).items():
        archive, key = entry.archive(run), f"{dict(entry.settings)} {run.part}"
        measure = _score_of_skipping if entry.skips else score
        rows[name] = run.cache.score(key, partial(measure, run, archive, entry.settings), archive)
        rows[name] |= entry.paper
    return rows


def _score_of_skipping(run: Run, archive: Path, settings: Mapping[str, Any]) -> dict[str, float]:
    found = metrics(archive, f"{run.data}:{run.part}", **settings)
    return {"accuracy": 100 * found["accuracy"], "share_read": found["share_read"]}


def score(run: Run, archive: Path, settings: Mapping[str, Any]) -> dict[str, float]:
    held_out = run.held_out()
    outputs = predictor(archive, **settings)(texts_of(held_out))
    share = sum(e["words_read"] for e in outputs) / sum(e["words_total"] for e in outputs)
    return {"accuracy": accuracy([e["label"] for e in outputs], held_out), "share_read": share}


def _rows(entries: Entries, is_timed: bool, run: Run) -> Rows:
    rows = scores(entries, run)
    if not is_timed:
        return rows
    texts = texts_of(run.held_out())
    texts = texts[: _TIMED_WORDS // (1 + len(" ".join(texts).split()) // len(texts))]
    jobs = {
        name: (predictor(entry.archive(run), **entry.settings), texts)
        for name, entry in entries(run).items()
    }
    speed = {name: each["texts_per_second"] for name, each in speeds(jobs, 3).items()}
    first = next(iter(speed.values()))
    return {name: figures | {"speed_up": speed[name] / first} for name, figures in rows.items()}
