"""The texts that the selectors and the linear stage hold in memory."""

import logging
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from allennlp_budget.fitting.census import SplitTexts, chunks_of
from allennlp_budget.schema.records import Record

logger = logging.getLogger(__name__)

_STIR = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio: its multiples spread evenly.
_COST_OF_AN_EXAMPLE = 10  # In words, for its objects.


def sampled(
    records: Iterable[Record], split: Callable[[Sequence[Record]], SplitTexts], most_words: int
) -> tuple[SplitTexts, int]:
    """Split every record. Give those that are kept, in their order, and the number of all.

    Beyond `most_words` they are an even sample from all over the data.
    """
    chunks: list[SplitTexts] = []
    draws = np.zeros(0, np.uint64)
    costs = np.zeros(0, np.int64)
    highest_draw = np.iinfo(np.uint64).max
    total = 0
    for chunk in map(split, chunks_of(records)):
        new_draws = np.arange(total, total + len(chunk.records), dtype=np.uint64) * _STIR
        total += len(new_draws)
        sizes = chunk.words.lengths.reshape(len(new_draws), -1).sum(1)
        chunks.append(chunk)
        draws = np.append(draws, new_draws)
        costs = np.append(costs, sizes + _COST_OF_AN_EXAMPLE)
        if costs.sum() > most_words or len(draws) < total:
            order = draws.argsort()
            fitting = max(2, costs[order].cumsum().searchsorted(most_words, "right"))
            if fitting < len(draws):
                highest_draw = min(highest_draw, int(draws[order[fitting - 1]]))
            kept = np.flatnonzero(draws <= np.uint64(highest_draw))
            chunks = [SplitTexts.joined(chunks).take(kept)]
            draws = draws[kept]
            costs = costs[kept]
    if len(draws) < total:
        logger.warning(
            "Selectors and the linear stage learn from %d of the %d texts; see sample_words",
            len(draws),
            total,
        )
    return SplitTexts.joined(chunks), total
