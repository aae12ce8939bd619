"""Write one self-contained HTML page on what each budget costs and saves."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from allennlp_budget.commands.evaluate import add_model_and_data, model_and_data
from allennlp_budget.errors import InputError
from allennlp_budget.files.atomic import atomic_path


def add_arguments(parser: ArgumentParser) -> None:
    add_model_and_data(parser)
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, required=True)
    parser.add_argument("--force", action="store_true", help="replace FILE if it exists")


def run(args: Namespace) -> None:
    from allennlp_budget.evaluation.findings import gather
    from allennlp_budget.evaluation.page import render

    if args.output.is_dir():
        raise InputError(f"{args.output} is a folder; name a file such as report.html")
    if args.output.exists() and not args.force:
        raise InputError(f"{args.output} exists; name another file, or add --force")
    args.output.parent.mkdir(parents=True, exist_ok=True)
    page = render(gather(*model_and_data(args)), Path(args.data).name)
    with atomic_path(args.output) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
    print(args.output)
