"""A fragment as a text: what a transformer reads, and what an edge client sends."""

import re
from collections.abc import Sequence

from allennlp_budget.core.choosing import spans
from allennlp_budget.core.markup import without_markup
from allennlp_budget.core.packed import Packed

_OPENING = re.compile(r"<(?=[A-Za-z/!?])")


def fragment_texts(texts: Sequence[str], offsets: Packed, kept: Packed, rules: int) -> list[str]:
    """Each run of kept words as it was written. A text that loses no word stays as it is."""
    is_whole = kept.lengths == offsets.lengths
    if is_whole.all():
        return list(texts)
    return [
        text if whole else _joined([text[start:end] for start, end in runs], rules)
        for text, whole, runs in zip(
            texts, is_whole.tolist(), spans(offsets.values, kept.values, kept.lengths), strict=True
        )
    ]


def _joined(runs: list[str], rules: int) -> str:
    """It splits into the same words as the runs had."""
    text = " ".join(runs)
    if "<" not in text:
        return text
    text = " ".join(" ".join(without_markup(run, rules) for run in runs).split())
    if without_markup(text, rules) == text:
        return text
    # Words that were apart now spell markup. Earlier rules also part a "<" from its own marks.
    return _OPENING.sub("< ", text) if rules >= 3 else text.replace("<", "< ")
