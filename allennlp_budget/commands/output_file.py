"""`-o FILE [--force]`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from allennlp_budget.errors import InputError
from allennlp_budget.files.atomic import atomic_path


def add_output_file(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, required=True)
    parser.add_argument("--force", action="store_true", help="replace FILE if it exists")


def check_output_file(args: Namespace, example: str) -> None:
    if args.output.is_dir():
        raise InputError(f"{args.output} is a folder; name a file such as {example}")
    if args.output.exists() and not args.force:
        raise InputError(f"{args.output} exists; name another file, or add --force")
    args.output.parent.mkdir(parents=True, exist_ok=True)


def write_output(args: Namespace, text: str) -> None:
    with atomic_path(args.output) as scratch:
        scratch.write_bytes(text.encode(errors="replace"))
    print(args.output)
