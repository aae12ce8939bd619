"""Write one self-contained HTML page on what each budget costs and saves."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from allennlp_budget.commands.evaluate import add_model_and_data, model_and_data
from allennlp_budget.commands.output_file import add_output_file, check_output_file, write_output


def add_arguments(parser: ArgumentParser) -> None:
    add_model_and_data(parser)
    add_output_file(parser)


def run(args: Namespace) -> None:
    from allennlp_budget.evaluation.findings import gather
    from allennlp_budget.evaluation.page import render

    check_output_file(args, "report.html")
    engine, records, warning = model_and_data(args)
    write_output(args, render(gather(engine, records), Path(args.data).name, warning))
