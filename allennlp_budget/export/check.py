"""An export must say what its archive says."""

import random
from collections.abc import Sequence

import numpy as np

from allennlp_budget.errors import InputError, shown
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings

_BUDGETS = 0.2, 1.0
_REAL_TEXTS = 200
_REAL_TEXTS_FOR_A_TRANSFORMER = 10
_FLOAT_GAP = 1e-3
# Rounding moves every logit a little, so only the mean gap can show a fault.
_INT8_MEAN_GAP = 0.05


def probes(source: Engine, valid: Sequence[Record], seed: int = 0) -> list[Record]:
    """Edge cases, texts made up of the model's own words, and some real ones if there are any."""
    generator, words = random.Random(seed), list(source.lexicon.rows)
    pools = words, words[:300], source.top_words(300) or words
    sizes, real = [*range(1, 25), 60, 150, 400], _REAL_TEXTS
    if source.pieces:  # Each text takes a thousand times as long.
        sizes, real = [1, 2, 3, 5, 8, 13, 21, 60], _REAL_TEXTS_FOR_A_TRANSFORMER
    texts = ["", " ", "?", "zqxjkv", "Ünïcode, <br />好 — it’s FINE. Two sentences!"] + [
        " ".join(generator.choices(pool, k=size)) for size in sizes for pool in pools
    ]
    if source.pieces:
        texts.append(" ".join(generator.choices(pools[1], k=source.pieces.window)))
    if source.task.pairs:
        pairs = zip(texts, generator.sample(texts, len(texts)), strict=True)
        return list(map(Record, pairs)) + list(valid[:real])
    return [Record((text,)) for text in texts] + list(valid[:real])


class Agreement:
    """What an archive makes of the probes, for any number of exports to be held against."""

    def __init__(self, source: Engine, valid: Sequence[Record], vocab_size: int | None) -> None:
        self._records = probes(source, valid)
        self._cases = []
        batch = source.read(self._records)
        for budget in _BUDGETS:
            settings = Settings(budget, vocab_size=vocab_size)
            kept = batch.cut(source.dials.fragmenter(settings)).kept.split()
            self._cases.append((budget, kept, source.cascade(settings).logits(batch)))

    def check(self, export: Engine, is_float: bool) -> None:
        for budget, kept, logits in self._cases:
            fragmenter = export.dials.fragmenter(budget=budget)
            found = export.read(self._records).cut(fragmenter)
            for text, own, other in zip(found.batch.texts, found.kept.split(), kept, strict=True):
                if not np.array_equal(own, other):
                    raise _disagreement(f"it reads other words of {shown(text)}", budget)
            cascade = export.cascade(Settings(budget))
            answers = cascade.logits(found.batch)
            if is_float:  # A text alone has no padding, and may take another graph.
                answers[-1:] = cascade.logits(export.read(self._records[-1:]))
            gaps = np.abs(answers - logits).max(1) / (1 + np.abs(logits).mean())
            if not (gaps.max() <= _FLOAT_GAP if is_float else gaps.mean() <= _INT8_MEAN_GAP):
                worst = shown(" ".join(self._records[gaps.argmax()].texts))
                advice = "" if is_float else "; try --precision float"
                cause = f"its logits for {worst} are off by {gaps.max():.1%}{advice}"
                raise _disagreement(cause, budget)


def _disagreement(cause: str, budget: float) -> InputError:
    return InputError(
        f"the export disagrees with the archive, and was not kept: at budget {budget:g} {cause}"
    )
