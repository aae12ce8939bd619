"""Train one text classifier, then choose at prediction time how many words it reads."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from allennlp_budget import __version__, quiet
from allennlp_budget.commands import (
    classify,
    configs,
    evaluate,
    export,
    filter,
    inspect,
    label,
    report,
    serve,
    train,
    words,
)
from allennlp_budget.commands.console import say
from allennlp_budget.errors import InputError, is_out_of_memory

_COMMANDS = (
    inspect,
    train,
    evaluate,
    report,
    classify,
    filter,
    label,
    export,
    serve,
    words,
    configs,
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see --help\n")


def parser_of() -> argparse.ArgumentParser:
    parser = _Parser(prog="allennlp-budget", description=__doc__)
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in _COMMANDS:
        name, summary = module.__name__.rpartition(".")[2], module.__doc__
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=module.run)
        module.add_arguments(command)
        if module not in (inspect, label, configs):
            command.add_argument(
                "--include-package",
                action="append",
                default=[],
                metavar="NAME",
                help="import this package, which registers components of your own",
            )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = parser_of().parse_args(argv)
    quiet.users_packages[:] = vars(args).get("include_package", [])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    status = None
    try:
        status = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has what it wants. Python would flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except InputError as error:
        say(f"allennlp-budget: {error}")
        return 1
    except OSError as error:
        say(f"allennlp-budget: {error.filename or 'output'}: {error.strerror or error}")
        return 1
    except KeyboardInterrupt:
        say("allennlp-budget: interrupted")
        return 128 + signal.SIGINT
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        say("allennlp-budget: out of memory; try fewer or shorter texts, or a smaller model")
        return 1
    return status or 0


if __name__ == "__main__":
    sys.exit(main())
