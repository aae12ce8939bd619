"""A benchmark's command line: measure the chosen tables on the chosen sets, and save each."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from allennlp_budget import __version__
from benchmarks.harness.cache import KINDS, Cache, commit
from benchmarks.harness.columns import every_figure
from benchmarks.harness.data import TITLES, Example, examples, local
from benchmarks.harness.result import RESULTS, Result, Rows, libraries, processor


@dataclass(frozen=True)
class Run:
    """What one table on one data set is measured with."""

    cache: Cache
    data: str
    part: str
    seeds: list[int]
    flags: Namespace

    @property
    def seed(self) -> int:
        """Of the model that is timed, and of any that is trained only once."""
        return self.seeds[-1]

    def held_out(self) -> list[Example]:
        return examples(self.cache, self.data, self.part)


@dataclass(frozen=True)
class Table:
    measure: Callable[[Run], Rows]
    sets: Sequence[str]
    seeds: Sequence[int]
    part: str | None = None
    """For a table that reads one part whatever `--part` says."""
    prepare: Callable[[Run], object] | None = None
    """Fills the cache, and times nothing."""


def main(name: str, tables: Mapping[str, Table], parser: ArgumentParser) -> Namespace:
    """`parser` has the benchmark's description, and any flags of its own."""
    sets = list(dict.fromkeys(each for table in tables.values() for each in table.sets))
    # The local copy of a set may be only a part of the publisher's.
    usual = Path("runs", "benchmarks" if local("") else "benchmarks-downloaded")
    add = parser.add_argument
    add("--tables", nargs="+", default=list(tables), choices=list(tables))
    add("--data", nargs="+", default=sets, choices=sets)
    add("--part", default="test", choices=["test", "validation"])
    add("--seeds", nargs="+", type=int, help="the default is each table's own")
    add("--cache", type=Path, default=usual, help="keeps models, so that a rerun resumes")
    add("--redo", nargs="+", default=[], choices=KINDS, help="make these cached files again")
    add("--results", type=Path, help="the default is benchmarks/results, for test figures only")
    if any(table.prepare for table in tables.values()):
        add("--prepare", action="store_true", help="only fill the cache, as a busy machine can")
    flags = parser.parse_args()

    cache = Cache(flags.cache.resolve(), flags.redo)
    folder = flags.results or (RESULTS if flags.part == "test" else cache.folder / "validation")
    for key in flags.tables:
        table = tables[key]
        # A table of one model has one seed.
        seeds = (flags.seeds or list(table.seeds))[-1 if len(table.seeds) == 1 else 0 :]
        for data in (each for each in flags.data if each in table.sets):
            cache.commits.clear()
            part = table.part or flags.part
            run = Run(cache, data, part, seeds, flags)
            if vars(flags).get("prepare"):
                if table.prepare:
                    table.prepare(run)
                continue
            rows = table.measure(run)
            device = processor(vars(flags).get("cuda_device", -1))
            about = commit(), __version__, device, part, seeds, libraries()
            result = Result(TITLES[data], *about, sorted(cache.commits), rows)
            result.write(folder / name / f"{key}-{data}.json")
            print(f"\n{key}:\n{every_figure(result)}\n", flush=True)
    return flags
