"""The flags that say how to read DATA, which every command shares."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from allennlp_budget.data.options import ReadOptions
from allennlp_budget.schema.labels import TASKS
from allennlp_budget.schema.records import Record

if TYPE_CHECKING:
    from allennlp_budget.schema.tasks import Task

MODEL_HELP = "an exported folder, a model.tar.gz, or the folder that holds one"
DATA_HELP = "a file, a folder, ARCHIVE!FILE, WORKBOOK!SHEET, or - for standard input"


def add_data_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading DATA (each is found from the data unless given)")
    group.add_argument(
        "--text-column",
        action="append",
        default=[],
        metavar="NAME",
        help="a name, or a number from 1; repeat it to join columns",
    )
    group.add_argument("--label-column", metavar="NAME", help="a name, or a number from 1")
    group.add_argument("--task", choices=TASKS)
    group.add_argument("--encoding", metavar="NAME", help="such as cp1251 or shift_jis")


def options_of(args: Namespace, task: str | None = None) -> ReadOptions:
    return ReadOptions(tuple(args.text_column), args.label_column, args.task or task, args.encoding)


def read_all(
    place: str, options: ReadOptions, needs_labels: bool = True
) -> tuple["Task", list[Record]]:
    """The labelled rows, or all of them if none is and none need be. It says how it read them."""
    from allennlp_budget.commands.training_data import read_training_data

    return read_training_data([place], options, needs_labels, keeps_others=False)[:2]
