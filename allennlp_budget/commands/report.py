"""Write one HTML page: where the model goes wrong, and what each setting and promise costs."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from allennlp_budget.commands.console import say
from allennlp_budget.commands.evaluate import (
    add_model_and_data,
    comparison_in,
    evaluator_of,
    inputs_of,
)
from allennlp_budget.commands.output_file import add_output_file, check_output_file, write_output
from allennlp_budget.data.opening import STANDARD_INPUT
from allennlp_budget.data.unpacking import split_place
from allennlp_budget.inference.locating import export_at


def add_arguments(parser: ArgumentParser) -> None:
    add_model_and_data(parser)
    add_output_file(parser)


def run(args: Namespace) -> None:
    from allennlp_budget.evaluation.findings import gather
    from allennlp_budget.evaluation.page import Names, render, render_cross_validated
    from allennlp_budget.evaluation.seen import TRAIN, TooFewNewTexts, run_records

    check_output_file(args, "report.html")
    inputs = inputs_of(args)
    engine = inputs.engine
    path = split_place(args.data)[0]
    is_stream = (
        args.data == STANDARD_INPUT
        or path.match("/dev/stdin")
        or not (path.is_file() or path.is_dir())
    )
    data = STANDARD_INPUT if is_stream else args.data
    classify = shlex.join(["allennlp-budget", "classify", args.model, data, *inputs.classify_flags])
    export = shlex.join(["allennlp-budget", "export", args.model, "-o", "exported"])
    is_archive = export_at(Path(args.model).expanduser()) is None
    title = "standard input" if is_stream else Path(args.data).name
    names = Names(title, classify, export if is_archive else None, is_stream, args.against)
    try:
        evaluator = evaluator_of(engine, inputs.records, args.data)
    except TooFewNewTexts:
        if engine.cross_validation is None or inputs.old is not None:
            raise
        say(f"{args.data}: training saw these texts, so the report has cross-validated figures")
        page = render_cross_validated(engine, names)
    else:
        against = comparison_in(inputs, args.data)
        page = render(gather(evaluator, run_records(TRAIN, args.model)), names, against)
    write_output(args, page)
