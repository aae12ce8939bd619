"""Write one HTML page: the setting to use, what each costs, and where the model goes wrong."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from allennlp_budget.commands.console import say
from allennlp_budget.commands.evaluate import add_model_and_data, evaluator_of, model_and_data
from allennlp_budget.commands.output_file import add_output_file, check_output_file, write_output
from allennlp_budget.inference.locating import export_at


def add_arguments(parser: ArgumentParser) -> None:
    add_model_and_data(parser)
    add_output_file(parser)


def run(args: Namespace) -> None:
    from allennlp_budget.evaluation.findings import gather
    from allennlp_budget.evaluation.page import Names, render, render_cross_validated
    from allennlp_budget.evaluation.seen import TRAIN, TooFewNewTexts, run_records

    check_output_file(args, "report.html")
    engine, records = model_and_data(args)
    flags = [f"--text-column={each}" for each in args.text_column]
    flags += [f"--encoding={args.encoding}"] if args.encoding else []
    classify = shlex.join(["allennlp-budget", "classify", args.model, args.data, *flags])
    export = shlex.join(["allennlp-budget", "export", args.model, "-o", "exported"])
    is_archive = export_at(Path(args.model).expanduser()) is None
    names = Names(Path(args.data).name, classify, export if is_archive else None)
    try:
        evaluator = evaluator_of(engine, records, args.data)
    except TooFewNewTexts:
        if engine.cross_validation is None:
            raise
        say(f"{args.data}: training saw these texts, so the report has cross-validated figures")
        page = render_cross_validated(engine, names)
    else:
        page = render(gather(evaluator, run_records(TRAIN, args.model, args.data)), names)
    write_output(args, page)
