"""The texts that the selectors and the linear stage hold in memory."""

import logging
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.fitting.census import SplitTexts, chunks_of
from allennlp_budget.schema.records import Record

logger = logging.getLogger(__name__)

_STIR = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio: its multiples spread evenly.
_COST_OF_AN_EXAMPLE = 10  # In words, for its objects.
_SLACK = 1.25  # The sample is thinned once it is this much too large, and not for every chunk.

Draws = NDArray[np.uint64]


def sampled(
    records: Iterable[Record], split: Callable[[Sequence[Record]], SplitTexts], most_words: int
) -> tuple[SplitTexts, int]:
    """Split every record. Give those that are kept, in their order, and the number of all.

    Beyond `most_words` they are an even sample from all over the data: each record has a draw, and
    those with the lowest are kept.
    """
    chunks: list[SplitTexts] = []
    draws: list[Draws] = []
    highest_draw = np.uint64(2**64 - 1)
    total = words = 0
    for chunk in map(split, chunks_of(records)):
        new_draws = np.arange(total, total + len(chunk.records), dtype=np.uint64) * _STIR
        total += len(new_draws)
        if len(rows := np.flatnonzero(new_draws <= highest_draw)):
            chunks.append(chunk.take(rows))
            draws.append(new_draws[rows])
            words += _costs(chunks[-1]).sum()
        if words > _SLACK * most_words:
            kept, kept_draws = _lowest(chunks, draws, most_words)
            chunks, draws = [kept], [kept_draws]
            highest_draw = kept_draws.max()
            words = _costs(kept).sum()
    kept, _ = _lowest(chunks, draws, most_words)
    if len(kept.records) < total:
        logger.warning(
            "Selectors and the linear stage learn from %d of the %d texts; see sample_words",
            len(kept.records),
            total,
        )
    return kept, total


def _lowest(
    chunks: Sequence[SplitTexts], draws: Sequence[Draws], most_words: int
) -> tuple[SplitTexts, Draws]:
    """Keep as many of the examples with the lowest draws as fit, and at least two."""
    texts = SplitTexts.joined(chunks)
    all_draws = np.concatenate(draws)
    order = all_draws.argsort()
    fitting = _costs(texts)[order].cumsum().searchsorted(most_words, "right")
    rows = np.sort(order[: max(2, int(fitting))])
    return texts.take(rows), all_draws[rows]


def _costs(texts: SplitTexts) -> NDArray[np.int64]:
    sizes = texts.words.lengths.reshape(len(texts.records), -1).sum(1)
    return np.asarray(sizes + _COST_OF_AN_EXAMPLE)
