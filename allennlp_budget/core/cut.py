"""The cut: the only code that decides which words survive."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.budget import Budget
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.threshold import Threshold
from allennlp_budget.core.units import UnitNumbers
from allennlp_budget.core.words import Offsets

Scores = NDArray[np.float32]
Positions = NDArray[np.int64]
Keys = NDArray[np.int64]


@dataclass(frozen=True)
class CutRule:
    threshold: Threshold | None = None
    """If given, a text keeps no more words than pass it."""
    whole_units: bool = False
    """The paper's rule: keep every unit that has a chosen word, though that exceeds the budget."""


PER_TEXT = CutRule()


def cut(
    scores: Packed,
    budget: Budget,
    units: UnitNumbers | None = None,
    rule: CutRule = PER_TEXT,
    caps: NDArray[np.int64] | None = None,
) -> Packed:
    """The places in `scores` of each text's best words, in text order.

    Ties go to the earlier word, and NaN is the worst score. A smaller budget's words are
    therefore always among a larger one's.

    With `units`, a unit is as good as its best word. The best units are kept whole while they
    fit, and the next one gives its best words to fill the budget.

    `caps` is a further `max_words` for each text.
    """
    cap = budget.cap if caps is None else np.minimum(caps, budget.cap)
    counts = np.minimum(budget.counts(scores.lengths), cap)
    if rule.threshold is not None:
        counts = np.minimum(counts, rule.threshold.counts(scores))
    if counts.sum() == len(scores.values):
        return Packed(np.arange(len(scores.values)), counts)

    def last_kept(keys: Keys) -> Keys:
        lasts: Keys = np.sort(keys).take(scores.starts + counts - 1)
        return lasts.repeat(scores.lengths)

    keys = _keys(scores)
    if units is not None:
        firsts = _run_starts(units[1:] != units[:-1], scores)
        best = np.minimum.reduceat(keys, firsts).repeat(np.diff(firsts, append=len(keys)))
        if rule.whole_units:
            counts = np.minimum(scores.count(best <= last_kept(keys)), cap)
        keys = _ranks(np.lexsort((keys, best)))
    return Packed((keys <= last_kept(keys)).nonzero()[0], counts)


def spans(words: Offsets, kept: Packed) -> list[list[list[int]]]:
    """For each text, a `[start, end)` pair of offsets for each run of consecutive kept words."""
    places = kept.values
    if not len(places):
        return [[] for _ in range(len(kept))]
    firsts = _run_starts(places[1:] - places[:-1] > 1, kept)
    lasts = np.append(firsts[1:], len(places)) - 1
    pairs = np.stack([words.starts[places[firsts]], words.ends[places[lasts]]], axis=1).tolist()
    borders = [0, *firsts.searchsorted(kept.ends).tolist()]
    return [pairs[start:end] for start, end in pairwise(borders)]


def _keys(scores: Packed) -> Keys:
    """Distinct numbers that sort the words by text, then from best to worst, then by position."""
    values = np.add(scores.values, 0, dtype=np.float32)  # Adding 0 turns -0 into 0.
    bits = values.view(np.int32)
    # A float's bits rise with it if it is positive, and fall if it is negative.
    falling = (bits ^ (~bits >> 31 & 0x7FFFFFFF)).view(np.uint32)
    falling[np.isnan(values)] = 0xFFFFFFFF
    texts, width = np.arange(len(scores)), int(scores.lengths.max()).bit_length()
    if width + len(scores).bit_length() > 31:
        return _ranks(np.lexsort((falling, texts.repeat(scores.lengths))))
    keys: Keys = np.left_shift(falling, width, dtype=np.int64)
    keys += ((texts << 32 + width) - scores.starts).repeat(scores.lengths)
    keys += np.arange(len(keys))
    return keys


def _ranks(order: Positions) -> Keys:
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    return ranks


def _run_starts(is_break: NDArray[np.bool_], texts: Packed) -> Positions:
    """Where runs begin, given the breaks between neighbours. Each text begins one too."""
    is_first = np.concatenate([[True], is_break, [True]])
    is_first[texts.starts] = True
    return is_first[:-1].nonzero()[0]
