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

MODEL_HELP = "a folder from train or export, or a model.tar.gz"
DATA_HELP = (
    "a file, a folder of shards or of classes, ARCHIVE!FILE, WORKBOOK!SHEET, JSON!KEY, "
    "or - for standard input"
)


def add_data_arguments(parser: ArgumentParser) -> None:
    """Add the flags that say how to read texts and their labels."""
    group = add_text_arguments(parser)
    group.add_argument(
        "--label-column",
        action="append",
        default=[],
        metavar="NAME",
        help="read the label from this column; repeat the flag if the labels or targets are "
        "spread over several columns",
    )
    group.add_argument(
        "--task",
        choices=TASKS,
        help="say whether a text has one label, several labels, or numbers to predict",
    )
    group.add_argument(
        "--label-separator", metavar="TEXT", help="split a cell into its labels at this text"
    )


def add_text_arguments(parser: ArgumentParser) -> _ActionsContainer:
    """Add the flags that say how to read texts, and give their group."""
    group = parser.add_argument_group("reading DATA", "These are detected unless you give them.")
    group.add_argument(
        "--text-column",
        action="append",
        default=[],
        metavar="NAME",
        help="read the text from this column, given by its name, by a path such as "
        "data.text, or by its number from 1; repeat the flag to join columns",
    )
    group.add_argument(
        "--header",
        metavar="LINE",
        help="read the columns' names from this line or range of lines, such as 3 or 1-2; "
        "write none if the file has no header",
    )
    group.add_argument(
        "--separator",
        metavar="CHARACTER",
        help="split a line into cells at this character; write tab for a tab, and none for a "
        "single column",
    )
    group.add_argument(
        "--encoding",
        metavar="NAME",
        help="decode the file with this encoding, such as cp1251 or shift_jis",
    )
    return group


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
