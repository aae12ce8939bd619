"""The words that spoke most for an answer."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.batch import Batch, Fragments
from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cut import PER_TEXT
from allennlp_budget.core.fragment_text import fragment_texts
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.words import splitter_of
from allennlp_budget.schema.tasks.task import Logits

MOST_WORDS = 10
MOST_LEFT_OUT = 32

Evidence = list[list[float]]
"""`[start, end, weight]`, strongest first."""
Weights = NDArray[np.float64]
"""One for each word of a batch: how far it moved the logits in its example's direction."""


def strongest(batch: Batch, weights: Weights) -> list[Evidence]:
    """For each text. A word that comes several times is given once, where it counts most."""
    found = []
    for row, places in enumerate(Packed(np.arange(len(weights)), batch.word_ids.lengths).split()):
        words = [
            (weights[same].sum(), same[weights[same].argmax()])
            for same in _by_form(batch, row, places[weights[places] != 0])
        ]
        words.sort(key=lambda each: (-each[0], each[1]))
        found.append(
            [
                [*batch.offsets.values[place].tolist(), float(f"{weight:.5g}")]
                for weight, place in words[:MOST_WORDS]
                if weight > 0
            ]
        )
    return found


def by_leaving_out(
    fragments: Fragments,
    logits_of: Callable[[Batch, Fragmenter], Logits],
    directions: Logits,
    lexicon: Lexicon,
) -> Weights:
    """What is lost when a word leaves its fragment, for those that the selector ranks highest."""
    batch, fragmenter, sides = fragments.batch, fragments.fragmenter, fragments.batch.sides
    whole = replace(fragmenter, budget=Budget(1, 2**62), rule=PER_TEXT)
    scores, kept = fragmenter.scores(fragmenter.known(batch.word_ids)), fragments.kept.split()
    weights = np.zeros(len(scores))
    for example, direction in enumerate(directions):
        rows = range(example * sides, (example + 1) * sides)
        words = [same for row in rows for same in _by_form(batch, row, kept[row])]
        words = sorted(words, key=lambda same: -scores[same].max())[:MOST_LEFT_OUT]
        if not words:
            continue
        rests = [
            kept[row][~np.isin(kept[row], same)] for same in [kept[0][:0], *words] for row in rows
        ]
        sources = [*rows] * (1 + len(words))
        offsets = Packed(batch.offsets.values, batch.offsets.lengths[sources])
        wholes = [batch.texts[row] for row in sources]
        texts = fragment_texts(wholes, offsets, Packed.of(rests), batch.rules)
        usual, *others = logits_of(Batch.read(texts, lexicon, "word", sides), whole) @ direction
        weights[[same[0] for same in words]] = usual - np.array(others)
    return weights


def _by_form(batch: Batch, row: int, places: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
    """Some places in one text, grouped by their word's normal form."""
    forms = splitter_of(batch.rules).forms(batch.texts[row], batch.offsets.values[places])
    groups = defaultdict(list)
    for place, form in zip(places, forms, strict=True):
        groups[form].append(place)
    return map(np.array, groups.values())
