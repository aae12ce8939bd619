"""Jsonnet parses its standard library at every call, which would take a fifth of the tests' time.

A result is remembered only where it depends on nothing but the text and the shipped configs.
"""

from copy import deepcopy
from functools import cache
from pathlib import Path

import _jsonnet

from tests.commands import CONFIGS

_remembered = cache(_jsonnet.evaluate_snippet)


def evaluate_snippet(filename, text, **settings):
    if "import" in text or "extVar" in text:
        return _jsonnet.evaluate_snippet(filename, text, **settings)
    return _remembered("", text)


def of_recipes(evaluate):
    remembered = cache(evaluate)
    # A config that the user names may change.
    return lambda text: evaluate(text) if text.startswith("import ") else deepcopy(remembered(text))


def evaluate_file(path, **settings):
    text = Path(path).read_text(encoding="utf-8")
    if Path(path).parent == CONFIGS:
        return _remembered(str(path), text)
    return evaluate_snippet(str(path), text, **settings)
