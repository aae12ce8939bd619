"""From a request's body to checked lines and settings."""

import json
import math
from dataclasses import dataclass

from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.records import SETTINGS, Record
from allennlp_budget.schema.rows import PAIR
from allennlp_budget.serving.limits import Limits, Refusal

_LINE_KEYS = {"text", "sentence", *PAIR, "sentence1", "sentence2", "phrases", "id", "label"}
_EXAMPLE = '{"text": "..."} or {"texts": ["...", "..."]}'


@dataclass(frozen=True)
class Job:
    lines: list[Record]
    settings: Record
    with_spans: bool
    is_single: bool
    size: int
    """The body's, in bytes."""


def job_of(body: bytes, engine: Engine, limits: Limits) -> Job:
    given = _parsed(body)
    settings = {key: given.pop(key) for key in SETTINGS if key in given}
    engine.predict([], settings)  # Checks them.
    spans = given.pop("spans", None)
    if not isinstance(spans, bool | None):
        raise InputError(f'"spans" must be true or false, not {shown(spans)}')
    is_single = "texts" not in given
    if is_single:
        _check_keys(given, _LINE_KEYS | {"texts", "spans"})
        engine.check(given, settings)
        lines = [given]
    else:
        _check_keys(given, {"texts", "spans"})
        lines = _lines(given["texts"], engine, settings, limits)
    most = engine.dials.budget.max_words
    asked = max(each.get("max_words") or 0 for each in [settings, *lines])
    if asked > most:  # Attention takes memory by the square of a fragment's length.
        raise InputError(f"max_words may be the model's {most:,} at most, not {shown(asked)}")
    return Job(lines, settings, spans is not False, is_single, len(body))


def _lines(texts: object, engine: Engine, settings: Record, limits: Limits) -> list[Record]:
    if not isinstance(texts, list):
        raise InputError(f'"texts" must be a list, not {shown(texts)}')
    if len(texts) > limits.max_texts:
        raise Refusal(413, f"a request may have {limits.max_texts:,} texts, not {len(texts):,}")
    lines = [each if isinstance(each, dict) else {"text": each} for each in texts]
    for row, line in enumerate(lines):
        with located(f"texts[{row}]"):
            _check_keys(line, _LINE_KEYS | set(SETTINGS))
            engine.check(line, settings)
    return lines


def _check_keys(given: Record, known: set[str]) -> None:
    """A misspelt "budget" would otherwise read the whole text, unnoticed."""
    if unknown := sorted(set(given) - known):
        allowed = ", ".join(sorted(known | {*SETTINGS}))
        raise InputError(f"unknown keys {shown(unknown)}; here they can be: {allowed}")


def _parsed(body: bytes) -> Record:
    try:
        given = json.loads(body, parse_constant=_finite, parse_float=_finite)
    except RecursionError:
        raise InputError("the body's JSON is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"the body must be JSON such as {_EXAMPLE} ({error})") from None
    if not isinstance(given, dict):
        raise InputError(f"the body must be an object such as {_EXAMPLE}, not {shown(given)}")
    return given


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number
