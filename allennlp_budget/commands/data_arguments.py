"""The flags that say how to read DATA, which every command shares."""

from argparse import ArgumentParser, Namespace, _ActionsContainer
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from more_itertools import always_iterable

from allennlp_budget.data.options import ReadOptions
from allennlp_budget.data.unpacking import split_place
from allennlp_budget.errors import InputError
from allennlp_budget.inference.locating import is_model
from allennlp_budget.schema.formats import NO_NAMES, ColumnNames
from allennlp_budget.schema.labels import TASKS
from allennlp_budget.schema.records import Record

if TYPE_CHECKING:
    from allennlp_budget.schema.tasks import Task

MODEL_HELP = "an exported folder, a model.tar.gz, or the folder that holds one"
DATA_HELP = (
    "a file, a folder of shards or of classes, ARCHIVE!FILE, WORKBOOK!SHEET, JSON!KEY, "
    "or - for standard input"
)


def add_data_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading DATA (each is found from the data unless given)")
    add_text_column(group)
    group.add_argument(
        "--label-column",
        action="append",
        default=[],
        metavar="NAME",
        help="the same; repeat it for labels or targets that are spread over several columns",
    )
    group.add_argument("--task", choices=TASKS)
    group.add_argument("--label-separator", metavar="TEXT", help="between the labels of one cell")
    add_table_arguments(group)


def add_text_column(group: _ActionsContainer) -> None:
    group.add_argument(
        "--text-column",
        action="append",
        default=[],
        metavar="NAME",
        help="a name, a path such as data.text, or a number from 1; repeat it to join columns",
    )


def add_table_arguments(group: _ActionsContainer) -> None:
    group.add_argument(
        "--header", metavar="LINE", help="the line with the columns' names, as in 3 or 1-2, or none"
    )
    group.add_argument("--separator", metavar="CHARACTER", help="between cells; or tab, or none")
    group.add_argument("--encoding", metavar="NAME", help="such as cp1251 or shift_jis")


def options_of(
    args: Namespace, task: str | None = None, remembered: ColumnNames = NO_NAMES
) -> ReadOptions:
    flags = vars(args)
    return ReadOptions(
        tuple(args.text_column),
        tuple(flags.get("label_column", ())),
        flags.get("task") or task,
        args.encoding,
        remembered,
        header=args.header,
        separator=args.separator,
        label_separator=flags.get("label_separator"),
    )


def for_task(options: ReadOptions, task: "Task") -> ReadOptions:
    """For a file whose labels are to be compared with a model's answers."""
    return replace(options, task=task.kind, known_labels=tuple(task.names))


def check_places(args: Namespace) -> None:
    """Of MODEL and DATA, before the one takes its time to load."""
    model = Path(args.model).expanduser()
    for place in always_iterable(args.data):
        data, _ = split_place(place)
        if is_model(data) and not is_model(model):
            raise InputError(f"{place} is the model; give it first, and {args.model} after it")
        if is_model(model) and place != "-" and not data.exists():
            raise InputError(f"{place}: No such file or directory")


def read_all(
    place: str, options: ReadOptions, needs_labels: bool = True
) -> tuple["Task", list[Record]]:
    """The labelled rows, or all of them if none is and none need be. It says how it read them."""
    from allennlp_budget.commands.training_data import read_training_data

    return read_training_data([place], options, needs_labels, keeps_others=False)[:2]
