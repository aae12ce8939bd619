"""A text with some of its words marked, for a report or a notebook."""

from collections.abc import Sequence
from html import escape
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.schema.prediction import Prediction

READ, EVIDENCE = 1, 2
_NOTEBOOK_CHARACTERS = 2000
_CUT = " […] "
_STRONG = 0.2
_MARK = '<mark style="background: #ffe58a; color: #111">{}</mark>'

Runs = list[tuple[str, int]]
"""A text in parts, each with a bit for every mark that it has."""


def runs_of(text: str, lexicon: Lexicon, marks: Sequence[Any], most_characters: int) -> Runs:
    """Each of `marks` is a list of spans. Markup within a span is no word, and stays unmarked."""
    offsets = lexicon.read_with_offsets([text])[1].values
    offsets = offsets[offsets[:, 0] < most_characters]
    bits = np.zeros(len(offsets), np.int64)
    for place, spans in enumerate(marks):
        bits |= _within(offsets[:, 0], spans or ()) << place
    parts, done, last = [], 0, 0
    for (start, end), own in zip(offsets.tolist(), bits.tolist(), strict=True):
        gap = text[done:start]
        parts += [(gap, 0 if gap.strip() else last & own), (text[max(done, start) : end], own)]
        done, last = max(done, min(end, most_characters)), own
        parts[-1] = parts[-1][0][: most_characters - start], own
    parts.append((text[done:most_characters] + " […]" * (len(text) > most_characters), 0))
    joined = groupby((each for each in parts if each[0]), key=lambda each: each[1])
    return [("".join(part for part, _ in same), own) for own, same in joined]


def excerpt(text: str, spans: Sequence[Sequence[float]], most_characters: int) -> Runs:
    """Give a text with these spans marked. Of a long one, only the parts around them are kept."""
    borders = sorted((int(start), int(end)) for start, end, *_ in spans)
    if not borders:
        return [(text[:most_characters] + _CUT * (len(text) > most_characters), 0)]
    reach = len(text) if len(text) <= most_characters else most_characters // (2 * len(borders))
    runs, done = [], 0
    for start, end in [*borders, (len(text), len(text))]:
        after, before = reach * (done > 0), reach * (end > start)
        is_short = start - done <= after + before + len(_CUT)
        gap = (
            text[done:start]
            if is_short
            else text[done : done + after] + _CUT + text[start - before : start]
        )
        runs += [(gap, 0), (text[max(done, start) : min(end, start + most_characters)], 1)]
        done = max(done, end)
    return [run for run in runs if run[0]]


def by_side(prediction: Prediction, name: str) -> list[Any]:
    """Its `spans` or its `evidence`, for its one text or for each of a pair."""
    pair = [getattr(prediction, f"{side}_{name}") for side in ("premise", "hypothesis")]
    return [getattr(prediction, name)] if pair[0] is None else pair


def strong_evidence(prediction: Prediction) -> list[list[list[float]]]:
    """For each side. In a short text, nearly every word speaks a little for the answer."""
    sides = [each or [] for each in by_side(prediction, "evidence")]
    most = max((weight for own in sides for *_, weight in own), default=0)
    return [[each for each in own if each[2] >= _STRONG * most] for own in sides]


def as_html(lexicon: Lexicon, texts: Sequence[str], prediction: Prediction) -> str:
    """What was read is highlighted, and the evidence is bold."""
    lines = [escape(repr(prediction))]
    spans, evidence = 2 * by_side(prediction, "spans"), 2 * strong_evidence(prediction)
    for text, read, strong in zip(texts, spans, evidence, strict=False):
        read = [[0, len(text)]] if prediction.stage == "linear" else read
        parts = []
        for part, bits in runs_of(text, lexicon, [read, strong], _NOTEBOOK_CHARACTERS):
            own = f"<b>{escape(part)}</b>" if bits & EVIDENCE else escape(part)
            parts.append(_MARK.format(own) if bits & READ else own)
        lines.append("".join(parts))
    # The classes keep Jupyter from taking what lies between two dollar signs for a formula.
    start = '<div class="tex2jax_ignore mathjax_ignore" dir="auto" style="white-space: pre-wrap">'
    return "".join(f"{start}{each}</div>" for each in lines)


def _within(starts: NDArray[np.int64], spans: Sequence[Sequence[float]]) -> NDArray[np.int64]:
    found = np.zeros(len(starts), np.int64)
    for start, end, *_ in spans:
        found[starts.searchsorted(start) : starts.searchsorted(end)] = 1
    return found
