"""Score each row of a corpus of shards, and write those that pass in the same format."""

import hashlib
import math
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from allennlp_budget import quiet
from allennlp_budget.commands.console import printable, say
from allennlp_budget.commands.data_arguments import (
    MODEL_HELP,
    add_text_arguments,
    check_places,
    options_of,
)
from allennlp_budget.commands.settings_arguments import (
    add_dial_arguments,
    add_max_drop,
    add_min_recall,
    settings_in,
)
from allennlp_budget.cores import usable_cores
from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.schema.checks import checked_count, checked_percent
from allennlp_budget.schema.formats import ColumnNames
from allennlp_budget.schema.rows import Row

if TYPE_CHECKING:
    from allennlp_budget.corpora.filtering.job import Outcome
    from allennlp_budget.corpora.filtering.work import Plan
    from allennlp_budget.inference.engine import Engine

HAS_BAD_ROWS = 3
"""The exit status of a job that ended, and set some rows aside."""


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help=MODEL_HELP)
    add("data", metavar="DATA", nargs="+", help="JSON Lines, CSV or Parquet, or folders of them")
    add(
        "-o",
        "--output",
        metavar="DIR",
        type=Path,
        required=True,
        help="write the rows that pass to this folder",
    )
    add(
        "--label",
        metavar="NAME",
        help="score a row by this label's probability, or by this target's value",
    )
    rules = parser.add_mutually_exclusive_group()
    rule = rules.add_argument
    rule("--min-score", type=float, metavar="P", help="keep the rows whose score is at least P")
    rule(
        "--top",
        type=float,
        metavar="PERCENT",
        help="keep this percentage of the whole corpus, best scores first",
    )
    add_min_recall(rules)
    add("--rejected", metavar="DIR", type=Path, help="write the other rows to this folder")
    add(
        "--score-field",
        metavar="NAME",
        default="score",
        help="store the score in this field (default: score)",
    )
    add("--threads", type=int, metavar="N", help="use this many cores (default: all)")
    add_dial_arguments(parser)
    add_max_drop(parser)
    add_text_arguments(parser)


def run(args: Namespace) -> int:
    from allennlp_budget.corpora.filtering.inputs import corpus_in
    from allennlp_budget.corpora.filtering.job import Job, columns_in
    from allennlp_budget.corpora.filtering.journal import claimed
    from allennlp_budget.corpora.filtering.work import Plan
    from allennlp_budget.corpora.scoring import column_of

    cores = usable_cores() if args.threads is None else checked_count(args.threads, "--threads")
    settings = settings_in(args)
    check_places(args)
    paths = [Path(each).expanduser() for each in args.data]
    _check_folders(paths, args.output, args.rejected)
    open_engine = partial(_open_engine, args.model, list(quiet.users_packages))
    engine = open_engine(cores)
    engine.cascade(settings)
    with located("--label"):
        caught = [label for label, _ in settings.min_recall or ()]
        column = column_of(
            engine, caught[0] if args.label is None and len(caught) == 1 else args.label
        )
    _check_rule(args, engine)
    corpus = corpus_in(paths)
    options = options_of(args, None, engine.columns)
    columns = columns_in(corpus, options, args.score_field)
    if columns.is_pair != engine.task.pairs:
        raise InputError(f"the model takes {'pairs' if engine.task.pairs else 'single texts'}")
    say(f"{len(corpus.files):,} shards; text from {', '.join(map(shown, columns.texts))}")
    for remark in *corpus.remarks, *columns.remarks:
        say(remark)
    options = replace(options, remembered=ColumnNames(columns.texts, ()))  # They show the header.
    plan = Plan(args.output, args.rejected, options, columns, args.score_field, column, settings)
    with claimed(args.output, args.rejected, _description(args, paths, plan, engine)) as journal:
        job = Job(corpus, plan, engine, open_engine, cores, _progress)
        outcome = job.run(journal, args.min_score, args.top)
    print("\n".join(map(printable, _summary(outcome, plan))))
    return HAS_BAD_ROWS if any(each.bad for each in outcome.counts) else 0


def _open_engine(model: str, packages: list[str], threads: int) -> "Engine":
    from allennlp_budget.api import open_engine

    quiet.users_packages[:] = packages
    return open_engine(model, threads)


def _check_folders(inputs: list[Path], output: Path, rejected: Path | None) -> None:
    """An output among the inputs would overwrite them, or be read by the next run."""
    outputs = [each.resolve() for each in (output, rejected) if each is not None]
    for at, folder in enumerate(outputs):
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file; name a folder")
        for other in *(each.resolve() for each in inputs), *outputs[:at]:
            if folder.is_relative_to(other) or other.is_relative_to(folder):
                raise InputError(f"{folder} and {other} overlap; name a folder apart")


def _check_rule(args: Namespace, engine: "Engine") -> None:
    if args.top is not None:
        checked_percent(args.top, "--top", allows_zero=False)
    if args.min_score is not None and not math.isfinite(args.min_score):
        raise InputError(f"--min-score must be a number, not {args.min_score}")
    if args.min_score is not None and engine.task.has_classes and not 0 <= args.min_score <= 1:
        raise InputError(f"--min-score is a probability, from 0 to 1, not {args.min_score:g}")
    if not args.score_field:
        raise InputError("--score-field needs a name")


def _description(args: Namespace, paths: list[Path], plan: "Plan", engine: "Engine") -> Row:
    """Give all that decides the outputs. A message names the first that has changed."""
    from allennlp_budget.corpora.filtering.journal import digest_of
    from allennlp_budget.inference.locating import archive_at

    if engine.stored is None:
        digest = hashlib.sha256()
        with archive_at(Path(args.model).expanduser()).open("rb") as file:
            for block in iter(partial(file.read, 2**20), b""):
                digest.update(block)
        model = digest.hexdigest()
    else:
        model = digest_of(engine.stored[0])  # Its manifest has each file's checksum.
    return {
        "model": model,
        "DATA": digest_of(sorted(path.resolve() for path in paths)),
        "--label": engine.task.names[plan.output_column],
        "--min-score": args.min_score,
        "--top": args.top,
        "--min-recall": sorted(plan.settings.min_recall or ()),
        "--rejected": args.rejected and digest_of(args.rejected.resolve()),
        "--score-field": args.score_field,
        "--text-column": plan.columns.texts,
        "way of reading": [args.header, args.separator, args.encoding],
        "setting of the model": repr(structs.replace(plan.settings, min_recall=None)),
    }


@contextmanager
def _progress(title: str, total: int) -> Iterator[Callable[[int], None]]:
    from tqdm import tqdm

    seconds = 0.2 if sys.stderr.isatty() else 10
    with tqdm(
        desc=title, total=total, unit="B", unit_scale=True, mininterval=seconds, disable=not total
    ) as bar:
        yield bar.update


def _summary(outcome: "Outcome", plan: "Plan") -> list[str]:
    from allennlp_budget.corpora.filtering.work import BAD_ROWS

    kept = sum(each.kept for each in outcome.counts)
    rejected = sum(each.rejected for each in outcome.counts)
    bad = sum(each.bad for each in outcome.counts)
    scored = kept + rejected
    lines = [f"Kept {kept:,} of {scored:,} rows ({kept / max(1, scored):.1%}), in {plan.output}."]
    if outcome.least_score is not None and kept:
        lines.append(f"The lowest score that was kept is {outcome.least_score:.6g}.")
    if rejected:
        where = f"in {plan.rejected}" if plan.rejected else "which were not written"
        lines.append(f"Rejected {rejected:,}, {where}.")
    if outcome.skipped:
        shards = len(outcome.counts)
        lines.append(f"An earlier run had finished {outcome.skipped:,} of the {shards:,} shards.")
    if bad:
        first = next(each.first_fault for each in outcome.counts if each.bad)
        rows = "row" if bad == 1 else "rows"
        lines.append(f"Set {bad:,} bad {rows} aside, in {plan.output / BAD_ROWS}.")
        lines.append(f"The first is {first}")
    return lines
