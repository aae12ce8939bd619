"""What to install when an optional part is missing."""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from allennlp_budget.errors import InputError

ALLENNLP_LINE = "pip install --no-deps allennlp==2.10.1 allennlp-models==2.10.1 fairscale==0.4.6"


def need_extra(extra: str, purpose: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(f"{purpose} needs {' and '.join(modules)}; {_again(extra)}")


def base_class(module: str, name: str) -> Any:
    """Give an extra's class for one of ours to extend, or `object` if the extra is missing.

    AllenNLP's `--include-package` imports all our modules, so each must import without any extra.
    """
    try:
        return getattr(import_module(module), name)
    except ModuleNotFoundError:
        return object


def has_training_stack() -> bool:
    """Say whether the extra `train` is installed, with or without AllenNLP's own line."""
    return all(map(find_spec, ["torch", "_jsonnet", "onnx"]))


def need_training_stack() -> None:
    """Raise an error that says what to install, unless networks can be trained here."""
    is_apart = sys.version_info >= (3, 11)
    steps = []
    has_allennlp = all(map(find_spec, ["allennlp", "allennlp_models", "fairscale"]))
    if not has_training_stack() or not (has_allennlp or is_apart):
        steps.append(_again("train"))
    if is_apart and not has_allennlp:
        steps.append(f"run: {ALLENNLP_LINE}")
    if steps:
        raise InputError(f"networks and archives need AllenNLP; {'; then '.join(steps)}")


def _again(extra: str) -> str:
    return f"install this package again with its extra, as in pip install '.[{extra}]'"
