"""The texts that the selectors, the linear stage and the teacher hold in memory."""

import heapq
import logging
from collections.abc import Iterable
from typing import Any

from allennlp.data import Instance

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.readers.fields import label_in, words_in
from allennlp_budget.components.selectors.corpus import Corpus
from allennlp_budget.errors import InputError
from allennlp_budget.training import workers

logger = logging.getLogger(__name__)

_STIR = 0x9E3779B97F4A7C15  # 2^64 over the golden ratio, whose multiples spread out evenly.
_COST_OF_AN_EXAMPLE = 10  # In words, for its objects.


def sampled_corpus(
    instances: Iterable[Instance], model: BudgetedModel, most_words: int
) -> tuple[Corpus, int]:
    """The same corpus on every worker, in the file's order; and this worker's number of texts.

    Beyond `most_words` it is an even sample from all over the data.
    """
    heap: list[tuple[int, int, int, Any, Any]] = []
    words = texts = 0
    bar, step, first = 2**64, workers.count(), workers.rank()
    for texts, instance in enumerate(instances, start=1):
        row = (texts - 1) * step + first
        if (draw := row * _STIR % 2**64) >= bar:
            continue
        example = [model.lexicon.look_up(side) for side in words_in(instance).values()]
        size = sum(map(len, example)) + _COST_OF_AN_EXAMPLE
        heapq.heappush(heap, (-draw, row, size, example, label_in(instance)))
        words += size
        while words > most_words / step and len(heap) > 2:
            worst = heapq.heappop(heap)
            bar, words = -worst[0], words - worst[2]
    shards = workers.from_each((texts, heap))
    total = sum(count for count, _ in shards)
    if not all(count for count, _ in shards):
        raise InputError(f"{step} workers need at least {step} training texts, not {total}")
    _, _, _, examples, labels = zip(
        *sorted((each for _, own in shards for each in own), key=lambda each: each[1]), strict=True
    )
    if len(examples) < total:
        logger.warning(
            "Selectors and the linear stage learn from %d of the %d texts; see sample_words",
            len(examples),
            total,
        )
    # A classifier from elsewhere may spell the labels in its own way.
    spelled, rows = list(map(model.task.spelled, labels)), model.vocab.get_vocab_size("tokens")
    return Corpus(list(examples), spelled, rows, model.task), texts
