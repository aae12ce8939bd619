"""An export must say what its archive says."""

import random
from collections.abc import Sequence

import numpy as np

from allennlp_budget.errors import InputError, shown
from allennlp_budget.files.records import Record, text_of
from allennlp_budget.runtime.engine import Engine

_BUDGETS = 0.2, 1.0
_REAL_TEXTS = 200
_FLOAT_GAP = 1e-3
# Rounding moves every logit a little, so only the mean gap can show a fault.
_INT8_MEAN_GAP = 0.05


def probe_lines(source: Engine, valid: Sequence[Record]) -> list[Record]:
    """Edge cases, texts made up of the model's own words, and some real ones if there are any."""
    generator, words = random.Random(0), list(source.lexicon.rows)
    pools = words, words[:300], source.top_words(300) or words
    texts = ["", " ", "?", "zqxjkv", "Ünïcode, <br />好 — it’s FINE. Two sentences!"] + [
        " ".join(generator.choices(pool, k=size))
        for size in [*range(1, 25), 60, 150, 400]
        for pool in pools
    ]
    return [{"text": text} for text in texts] + list(valid[:_REAL_TEXTS])


def check_agreement(
    source: Engine, export: Engine, lines: Sequence[Record], vocab_size: int | None, is_float: bool
) -> None:
    for budget in _BUDGETS:
        wanted = source.read(lines).cut(source.dials.reading(budget, vocab_size=vocab_size))
        found = export.read(lines).cut(export.dials.reading(budget))
        for line, own, other in zip(lines, found.kept.split(), wanted.kept.split(), strict=True):
            if not np.array_equal(own, other):
                raise _disagreement(f"it reads other words of {shown(text_of(line))}", budget)
        logits = source.network(wanted)
        gaps = np.abs(export.network(found) - logits).max(1) / (1 + np.abs(logits).mean())
        if not (gaps.max() <= _FLOAT_GAP if is_float else gaps.mean() <= _INT8_MEAN_GAP):
            text = shown(text_of(lines[gaps.argmax()]))
            raise _disagreement(f"its logits for {text} are off by {gaps.max():.1%}", budget)


def _disagreement(cause: str, budget: float) -> InputError:
    return InputError(
        f"the export disagrees with the archive, and was not kept: at budget {budget:g} {cause}"
    )
