"""Write a folder that classifies on ONNX Runtime, without torch or AllenNLP."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from allennlp_budget.commands.console import say
from allennlp_budget.commands.data_arguments import (
    add_data_arguments,
    for_task,
    options_of,
    read_all,
)
from allennlp_budget.errors import InputError
from allennlp_budget.inference.locating import archive_at, is_export
from allennlp_budget.quiet import import_quietly
from allennlp_budget.schema.records import Record


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("archive", metavar="ARCHIVE", help="a model.tar.gz, or its folder")
    parser.add_argument("-o", "--output", metavar="DIR", type=Path, required=True)
    parser.add_argument(
        "--valid",
        metavar="DATA",
        help="new texts, on which to certify the export; a transformer's need no labels",
    )
    parser.add_argument(
        "--max-drop",
        type=float,
        metavar="POINTS",
        help="what --budget auto may give up, in place of 0.5",
    )
    parser.add_argument(
        "--light", action="store_true", help="leave the transformer out, and keep what it taught"
    )
    parser.add_argument(
        "--vocab-size", type=int, metavar="N", help="keep only the best N words, or pieces"
    )
    parser.add_argument("--selector", metavar="NAME", help="the export's default selector")
    parser.add_argument(
        "--precision",
        choices=["float", "int8-table", "int8"],
        help="a transformer's default is the fastest that passes the check; "
        "another's is chosen on --valid, or is float",
    )
    add_data_arguments(parser)


def run(args: Namespace) -> None:
    folder = args.output.expanduser().resolve()
    _check(args, folder)
    path = archive_at(Path(args.archive).expanduser())
    import_quietly("components")
    from allennlp_budget.components.archive import model_in
    from allennlp_budget.evaluation.seen import VALID, run_records, seen_in_run
    from allennlp_budget.export.run import ExportOptions, export

    model = model_in(path)
    if model.seen_texts() is None and (seen := seen_in_run(str(path), args.valid or str(path))):
        model.seen.array = seen.steps
    valid: list[Record] = []
    if args.valid is not None:
        options = for_task(options_of(args, None, model.columns), model.task)
        _, valid = read_all(args.valid, options, not model.pieces)
    usual = args.vocab_size, args.selector, args.precision, args.max_drop
    run_valid = run_records(VALID, str(path))
    export(model, folder, ExportOptions(*usual, args.light), valid, say, run_valid)
    size = sum(file.stat().st_size for file in folder.iterdir())
    say(f"The export agrees with the archive, and takes {size / 1000:,.0f} kB")
    print(args.output)


def _check(args: Namespace, folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{args.output} exists; name a new folder")
    if is_export(Path(args.archive).expanduser()):
        raise InputError(f"{args.archive} is an export already; name the archive that it came from")
    if args.max_drop is not None and not 0 <= args.max_drop <= 100:
        raise InputError(f"--max-drop must be from 0 to 100 points, not {args.max_drop:g}")
    if args.vocab_size is not None and args.vocab_size < 1:
        raise InputError(f"--vocab-size must be at least 1, not {args.vocab_size}")
