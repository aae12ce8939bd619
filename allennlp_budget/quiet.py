"""Keeping AllenNLP's chatter away from a user who did not ask for it."""

import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

from allennlp_budget.collector import collector_paused
from allennlp_budget.errors import InputError, shown
from allennlp_budget.extras import need_training_stack

users_packages: list[str] = []
"""Those that `--include-package` has named."""


def import_quietly(*packages: str) -> None:
    """Register all that these packages of ours hold, and then the user's own components."""
    _import_ours(*packages)
    from allennlp.common.plugins import GLOBAL_PLUGINS_FILENAME, LOCAL_PLUGINS_FILENAME
    from allennlp.common.util import import_module_and_submodules

    files = (Path(name) for name in (LOCAL_PLUGINS_FILENAME, GLOBAL_PLUGINS_FILENAME))
    plugins = [name for file in files if file.is_file() for name in file.read_text("utf-8").split()]
    for name in plugins + users_packages:
        if name.partition(".")[0] == "allennlp_budget" or name in sys.modules:
            continue
        try:
            import_module_and_submodules(name)
        except ImportError as error:
            raise InputError(f"could not import {shown(name)}: {error}") from None


@cache
def _import_ours(*packages: str) -> None:
    need_training_stack()
    from unittest import mock

    import nltk

    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    # Torch would keep a kernel for each of a thousand batch shapes, and so grow for minutes.
    for kernels in "ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY":
        os.environ.setdefault(kernels, "32")
    # Importing allennlp-models would try to download NLTK data that we never use.
    with collector_paused(), silenced(), mock.patch.object(nltk, "download"):
        import_all(*packages)


def import_all(*packages: str) -> None:
    """AllenNLP's `import_module_and_submodules` lists every folder of the path for each module."""
    for name in (f"allennlp_budget.{each}" for each in packages):
        for module in walk_packages(import_module(name).__path__, f"{name}."):
            import_module(module.name)


@contextmanager
def silenced() -> Iterator[None]:
    level = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with (
            warnings.catch_warnings(),
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
        ):
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(level)
