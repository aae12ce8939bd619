"""From a request's body to checked records and settings."""

import json
import math
from collections.abc import Set
from dataclasses import dataclass

from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.records import RECORD_KEYS, Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import LINE_SETTINGS, SETTING_NAMES, Settings
from allennlp_budget.serving.limits import Limits, Refusal

_EXAMPLE = '{"text": "..."} or {"texts": ["...", "..."]}'


@dataclass(frozen=True)
class Job:
    records: list[Record]
    settings: Settings
    with_spans: bool
    is_single: bool


def job_of(body: bytes, engine: Engine, limits: Limits) -> Job:
    given = _parsed(body)
    settings = Settings.among({key: given.pop(key) for key in SETTING_NAMES & given.keys()})
    engine.cascade(settings)  # Checks them.
    spans = given.pop("spans", None)
    if not isinstance(spans, bool | None):
        raise InputError(f'"spans" must be true or false, not {shown(spans)}')
    is_single = "texts" not in given
    if is_single:
        _check_keys(given, RECORD_KEYS | SETTING_NAMES | {"texts", "spans"})
        records = [engine.record_of(given, settings)]
    else:
        _check_keys(given, SETTING_NAMES | {"texts", "spans"})
        records = _records(given["texts"], engine, settings, limits)
    most = engine.dials.budget.max_words
    asked = max(each.max_words or 0 for each in [settings, *(each.settings for each in records)])
    if asked > most:  # Attention takes memory by the square of a fragment's length.
        raise InputError(f"max_words may be the model's {most:,} at most, not {shown(asked)}")
    return Job(records, settings, spans is not False, is_single)


def _records(texts: object, engine: Engine, settings: Settings, limits: Limits) -> list[Record]:
    if not isinstance(texts, list):
        raise InputError(f'"texts" must be a list, not {shown(texts)}')
    if len(texts) > limits.max_texts:
        raise Refusal(413, f"a request may have {limits.max_texts:,} texts, not {len(texts):,}")
    records = []
    for row, each in enumerate(texts):
        with located(f"texts[{row}]"):
            line = each if isinstance(each, dict) else {"text": each}
            _check_keys(line, RECORD_KEYS | LINE_SETTINGS)
            records.append(engine.record_of(line, settings))
    return records


def _check_keys(given: Row, known: Set[str]) -> None:
    """A misspelt "budget" would otherwise read the whole text, unnoticed."""
    if unknown := sorted(set(given) - known):
        allowed = ", ".join(sorted(known))
        raise InputError(f"unknown keys {shown(unknown)}; here they can be: {allowed}")


def _parsed(body: bytes) -> Row:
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
