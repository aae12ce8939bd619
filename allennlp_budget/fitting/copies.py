"""Altered copies of texts, from which a learner sees what each word is worth to its teacher."""

import numpy as np

from allennlp_budget.core.batch import Batch
from allennlp_budget.core.fragment_text import fragment_texts
from allennlp_budget.core.packed import Packed

_BLANKED, _SPANS = 0.2, 0.5
_LONGEST = 64  # Short copies give more answers for the teacher's time.


def random_copies(batch: Batch, generator: np.random.Generator) -> list[str]:
    """One for each text, as in Tang et al. (2019): perhaps only a span, with words blanked out."""
    kept = []
    for start, size in zip(batch.word_ids.starts, batch.word_ids.lengths.tolist(), strict=True):
        length = min(size, _LONGEST)
        if generator.random() < _SPANS:
            length = int(generator.integers(min(2, length), length + 1))
        places = start + generator.integers(size - length + 1) + np.arange(length)
        kept.append(places[generator.random(length) >= _BLANKED])
    return fragment_texts(batch.texts, batch.offsets, Packed.of(kept), batch.rules)
