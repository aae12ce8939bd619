"""`-o FILE [--force]`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from allennlp_budget.atomic import atomic_path
from allennlp_budget.data.unpacking import split_place
from allennlp_budget.errors import InputError
from allennlp_budget.inference.locating import ARCHIVE, is_export


def add_output_file(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="FILE", type=Path, required=True, help="write this file"
    )
    parser.add_argument("--force", action="store_true", help="replace FILE if it exists")


def check_output_file(args: Namespace, example: str) -> None:
    if str(args.output) == "-":
        raise InputError(f"-o cannot be standard output; name a file such as {example}")
    if args.output.is_dir():
        raise InputError(f"{args.output} is a folder; name a file such as {example}")
    if args.output.exists() and any(map(args.output.samefile, _inputs(args))):
        raise InputError(f"{args.output} is one of this command's inputs; name another file")
    if args.output.exists() and not args.force:
        raise InputError(f"{args.output} exists; name another file, or add --force")
    args.output.parent.mkdir(parents=True, exist_ok=True)


def _inputs(args: Namespace) -> list[Path]:
    from allennlp_budget.inference.folder import read_manifest

    model = Path(args.model).expanduser()
    names = ["manifest.json", *read_manifest(model)["files"]] if is_export(model) else [ARCHIVE]
    data = [split_place(args.data)[0]] if "data" in args else []
    return [each for each in (model, *map(model.joinpath, names), *data) if each.exists()]


def write_output(args: Namespace, text: str) -> None:
    with atomic_path(args.output) as scratch:
        scratch.write_bytes(text.encode(errors="replace"))
    print(args.output)
