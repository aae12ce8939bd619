"""Write a ranking as a word list, with which a client can select words itself."""

from argparse import ArgumentParser, Namespace

from allennlp_budget.commands.data_arguments import MODEL_HELP
from allennlp_budget.commands.output_file import add_output_file, check_output_file, write_output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    add_output_file(parser)
    parser.add_argument(
        "--selector",
        metavar="NAME",
        help="list this selector's scores (default: the model's own if it ranks words, or "
        "else words)",
    )


def run(args: Namespace) -> None:
    from allennlp_budget.api import open_engine
    from allennlp_budget.inference.word_list import word_list_of

    check_output_file(args, "words.txt")
    write_output(args, word_list_of(open_engine(args.model), args.selector))
