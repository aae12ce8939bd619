"""Jsonnet parses its standard library at every call, which would take a fifth of the tests' time.

A result is remembered only where it depends on nothing but the text and the shipped configs.
"""

from functools import cache
from pathlib import Path

import _jsonnet

from tests.commands import CONFIGS

_remembered = cache(_jsonnet.evaluate_snippet)


def evaluate_snippet(filename, text, **settings):
    if "import" in text or "extVar" in text:
        return _jsonnet.evaluate_snippet(filename, text, **settings)
    return _remembered("", text)


@cache
def _recipe(path, **codes):
    return _jsonnet.evaluate_file(path, tla_codes=codes)


def evaluate_file(path, **settings):
    if codes := settings.get("tla_codes"):
        return (_recipe if "named" not in codes else _recipe.__wrapped__)(path, **codes)
    text = Path(path).read_text(encoding="utf-8")
    if Path(path).parent == CONFIGS:
        return _remembered(str(path), text)
    return evaluate_snippet(str(path), text, **settings)
