"""Write a model as a folder that needs no torch, and perhaps smaller or lighter."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from allennlp_budget.commands.console import say
from allennlp_budget.commands.data_arguments import (
    add_data_arguments,
    for_task,
    options_of,
    read_all,
)
from allennlp_budget.errors import InputError
from allennlp_budget.inference.locating import archive_at, export_at, has_archive
from allennlp_budget.quiet import import_quietly
from allennlp_budget.schema.records import Record

if TYPE_CHECKING:
    from allennlp_budget.export.run import Source


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("archive", metavar="ARCHIVE", help="the folder of a run, or a model.tar.gz")
    parser.add_argument(
        "-o",
        "--output",
        metavar="DIR",
        type=Path,
        required=True,
        help="write the export to this folder, which must be new or empty",
    )
    parser.add_argument(
        "--valid",
        metavar="DATA",
        help="certify the export's promises on these texts, which training must not have "
        "seen; for a transformer they need no labels",
    )
    parser.add_argument(
        "--max-drop",
        type=float,
        metavar="POINTS",
        help="let --budget auto lose this many points of accuracy (default: 0.5)",
    )
    parser.add_argument(
        "--light", action="store_true", help="leave the transformer out, and keep what it taught"
    )
    parser.add_argument(
        "--vocab-size",
        type=int,
        metavar="N",
        help="keep only the N most useful words, or a transformer's N commonest pieces",
    )
    parser.add_argument(
        "--selector", metavar="NAME", help="make this selector the export's default"
    )
    parser.add_argument(
        "--precision",
        choices=["float", "int8-table", "int8"],
        help="store the weights in this precision (default: for a transformer, the fastest "
        "that agrees with the archive; otherwise the smallest that does well on "
        "--valid, or float)",
    )
    add_data_arguments(parser)


def run(args: Namespace) -> None:
    from allennlp_budget.evaluation.seen import VALID, run_records, seen_in_run
    from allennlp_budget.export.run import ExportOptions, export

    folder = args.output.expanduser().resolve()
    _check(args, folder)
    source = _source_at(Path(args.archive).expanduser(), args.light)
    model = source.whole_model
    if model.seen is None:
        source.model.seen = model.seen = seen_in_run(args.archive, args.valid or args.archive)
    valid: list[Record] = []
    if args.valid is not None:
        reading = for_task(options_of(args, None, model.columns), model.task)
        _, valid = read_all(args.valid, reading, needs_labels=not model.dials.pieces)
    source = replace(source, run_valid=run_records(VALID, args.archive))
    options = ExportOptions(args.vocab_size, args.selector, args.precision, args.max_drop)
    export(source, folder, options, valid, say)
    size = sum(file.stat().st_size for file in folder.iterdir())
    say(f"The export agrees with its source, and takes {size / 1000:,.0f} kB")
    print(args.output)


def _source_at(path: Path, is_light: bool) -> "Source":
    """Only a model with a graph needs its archive, and with that torch."""
    from allennlp_budget.export.run import Source
    from allennlp_budget.inference.exported import load_engine
    from allennlp_budget.inference.folder import read_manifest

    if (folder := export_at(path)) is not None:
        if not any(name.endswith(".onnx") for name in read_manifest(folder)["files"]):
            plain = load_engine(folder)
            return Source(plain, plain)
        if not has_archive(path):
            raise InputError(f"{path} is an export already; name the archive that it came from")

    archive = archive_at(path)
    import_quietly("components")
    from allennlp_budget.components.archive import model_in
    from allennlp_budget.components.models.fine_tuned import BudgetedFineTuned
    from allennlp_budget.export.conversion import convert

    model = model_in(archive)
    whole = model.engine()
    light = model.light_engine() if is_light else None
    if is_light and light is None and whole.dials.pieces:
        raise InputError(
            "--light keeps what a transformer has taught, but this one has no student; for classes "
            "of single texts, `allennlp-budget train` gives it one"
        )
    is_kept = isinstance(model, BudgetedFineTuned)
    return Source(light or whole, whole, partial(convert, model), is_kept)


def _check(args: Namespace, folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{args.output} exists; name a new folder")
    if args.max_drop is not None and not 0 <= args.max_drop <= 100:
        raise InputError(f"--max-drop must be from 0 to 100 points, not {args.max_drop:g}")
    if args.vocab_size is not None and args.vocab_size < 1:
        raise InputError(f"--vocab-size must be at least 1, not {args.vocab_size}")
