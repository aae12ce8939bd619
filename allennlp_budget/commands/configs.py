"""Copy the shipped training configs into DIR, to read or to change."""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from allennlp_budget.atomic import atomic_path
from allennlp_budget.errors import InputError
from allennlp_budget.fitting.shipped import configs_folder


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="the folder that gets the configs")


def run(args: Namespace) -> None:
    copies = {file: args.folder / file.name for file in sorted(configs_folder().glob("*sonnet"))}
    for file, copy in copies.items():
        if copy.exists() and copy.read_bytes() != file.read_bytes():
            raise InputError(f"{copy} exists and differs from ours; move it, or name a new folder")
    args.folder.mkdir(parents=True, exist_ok=True)
    for file, copy in copies.items():
        with atomic_path(copy) as scratch:
            shutil.copyfile(file, scratch)
        print(copy)
