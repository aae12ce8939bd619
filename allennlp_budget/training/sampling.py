"""The texts that the selectors, the linear stage and the teacher hold in memory."""

import heapq
import logging
from collections.abc import Iterable, Sequence
from typing import Any

from allennlp.data import Instance

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.readers.fields import label_in, probs_in, weight_in, words_in
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.core.fingerprints import fingerprint_of_words
from allennlp_budget.core.words import split_words
from allennlp_budget.errors import InputError
from allennlp_budget.schema.records import Record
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
    heap: list[tuple[Any, ...]] = []
    words = texts = 0
    bar, step, first = 2**64, workers.count(), workers.rank()
    for texts, instance in enumerate(instances, start=1):
        row = (texts - 1) * step + first
        if (draw := row * _STIR % 2**64) >= bar:
            continue
        sides, probs = list(words_in(instance).values()), probs_in(instance)
        example = list(map(model.lexicon.look_up, sides))
        unknown = [sides[0][at] for at in (example[0] == model.lexicon.unknown_row).nonzero()[0]]
        size = sum(map(len, example)) + _COST_OF_AN_EXAMPLE
        about = label_in(instance), unknown, probs, weight_in(instance), fingerprint_of_words(sides)
        heapq.heappush(heap, (-draw, row, size, example, *about))
        words += size
        while words > most_words / step and len(heap) > 2:
            worst = heapq.heappop(heap)
            bar, words = -worst[0], words - worst[2]
    shards = workers.from_each((texts, heap))
    total = sum(count for count, _ in shards)
    if not all(count for count, _ in shards):
        raise InputError(f"{step} workers need at least {step} training texts, not {total}")
    _, _, _, examples, labels, unknowns, taught, weights, fingerprints = zip(
        *sorted((each for _, own in shards for each in own), key=lambda each: each[1]), strict=True
    )
    if len(examples) < total:
        logger.warning(
            "Selectors and the linear stage learn from %d of the %d texts; see sample_words",
            len(examples),
            total,
        )
    # A classifier from elsewhere may spell the labels in its own way.
    spelled, forms = list(map(model.task.spelled, labels)), _forms_of(model)
    more = (
        forms,
        unknowns,
        taught,
        weights,
        _sources(fingerprints, model),
        model.dials().word_shares,
    )
    return Corpus(list(examples), spelled, len(forms), model.task, *more), texts


def corpus_of(records: Sequence[Record], model: BudgetedModel) -> Corpus:
    """All of these single texts."""
    lexicon, forms = model.lexicon, _forms_of(model)
    texts = [split_words(each.texts[0]).forms for each in records]
    return Corpus(
        [[lexicon.look_up(words)] for words in texts],
        [model.task.spelled(each.label) for each in records],
        len(forms),
        model.task,
        forms,
        [[word for word in words if word not in lexicon.rows] for words in texts],
        [each.probs for each in records],
        [each.weight or 1 for each in records],
        _sources([fingerprint_of_words([words]) for words in texts], model),
        model.dials().word_shares,
    )


def _sources(fingerprints: Sequence[int], model: BudgetedModel) -> list[int | None]:
    """Keep the fingerprints of the texts that training was given, and not of a teacher's copies."""
    seen = model.seen_texts()
    are_given = [True] * len(fingerprints) if seen is None else seen.has(fingerprints).tolist()
    return [each if given else None for each, given in zip(fingerprints, are_given, strict=True)]


def _forms_of(model: BudgetedModel) -> list[str]:
    """Each row's word. Padding and the unknown word have none."""
    forms = model.vocab.get_index_to_token_vocabulary("tokens")
    return [
        "" if row in (0, model.lexicon.unknown_row) else forms[row] for row in range(len(forms))
    ]
