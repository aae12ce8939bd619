"""Keeping AllenNLP's chatter away from a user who did not ask for it."""

import io
import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cache

from allennlp_budget.extras import need_training_stack


@cache
def import_quietly(*packages: str) -> None:
    """Register all that these packages of ours hold."""
    need_training_stack()
    from unittest import mock

    import nltk

    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    # Torch would keep a kernel for each of a thousand batch shapes, and so grow for minutes.
    for kernels in "ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY":
        os.environ.setdefault(kernels, "32")
    # Importing allennlp-models would try to download NLTK data that we never use.
    with silenced(), mock.patch.object(nltk, "download"):
        from allennlp.common.util import import_module_and_submodules

        for package in packages:
            import_module_and_submodules(f"allennlp_budget.{package}")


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
