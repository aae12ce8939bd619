"""Labelled texts or pairs, from a file in any format that we read."""

import logging
from collections.abc import Iterator
from pathlib import Path

from allennlp_budget.errors import InputError, shown
from allennlp_budget.files.formats import numbered_records
from allennlp_budget.files.records import (
    PAIR,
    Record,
    is_pair,
    label_of,
    located,
    pair_of,
    text_of,
)

logger = logging.getLogger(__name__)


def read_labelled(path: Path) -> Iterator[Record]:
    """Stream the records of `path`, each with a checked `label`, and `text` or both sides."""
    holds_pairs = None
    undecided = []
    for number, record in numbered_records(path):
        # SNLI and MNLI mark so the pairs on which their annotators did not agree.
        if record.get("gold_label") == "-":
            undecided.append(number)
            continue
        if holds_pairs is None:
            holds_pairs = is_pair(record)
        with located(f"{path}, line {number}"):
            if holds_pairs:
                texts = dict(zip(PAIR, pair_of(record), strict=True))
            else:
                texts = {"text": text_of(record)}
            label = label_of(record)
            if label is None:
                raise InputError(f'expected a "label", but got {shown(record)}')
        yield record | texts | {"label": label}
    if undecided:
        message = '%s: left out %d pairs whose gold_label is "-", the first on line %d'
        logger.warning(message, path, len(undecided), undecided[0])
    if holds_pairs is None:
        raise InputError(f"{path}: the file holds no texts")
