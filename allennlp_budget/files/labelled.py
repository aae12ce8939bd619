"""Labelled texts or pairs, from a file in any format that we read."""

import logging
from collections.abc import Iterator
from pathlib import Path

from allennlp_budget.errors import InputError, shown
from allennlp_budget.files.formats import numbered_records
from allennlp_budget.files.records import (
    PAIR,
    Format,
    Record,
    is_pair,
    label_of,
    located,
    pair_of,
    targets_of,
    text_of,
)

logger = logging.getLogger(__name__)


def read_labelled(
    path: Path, file_format: Format = numbered_records, regression: bool = False
) -> Iterator[Record]:
    """Stream the records of `path`, each with a checked `label`, and `text` or both sides.

    A regression's label is target → number, with the same targets in every record.
    """
    holds_pairs = first_label = None
    undecided = []
    for number, record in file_format(path):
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
            label = targets_of(record) if regression else label_of(record)
            if label is None:
                raise InputError(f'expected a "label", but got {shown(record)}')
            first_label = first_label or label
            if regression and set(label) != set(first_label):
                raise InputError(
                    f"expected the targets {shown(list(first_label))}, not {shown(list(label))}"
                )
        yield record | texts | {"label": label}
    if undecided:
        message = '%s: left out %d pairs whose gold_label is "-", the first on line %d'
        logger.warning(message, path, len(undecided), undecided[0])
    if holds_pairs is None:
        raise InputError(f"{path}: the file holds no texts")
