"""Labelled texts or pairs for a dataset reader, with what happened to the rows in the log."""

import logging
from collections.abc import Iterator
from pathlib import Path

from allennlp_budget.data.dataset import Dataset, open_dataset
from allennlp_budget.data.layout import Layout
from allennlp_budget.data.notes import Format
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.schema.labels import CLASSIFICATION
from allennlp_budget.schema.rows import Row

logger = logging.getLogger(__name__)

_USUAL = ReadOptions(task=CLASSIFICATION)


def read_labelled(
    path: Path, options: ReadOptions = _USUAL, file_format: Format | None = None
) -> Iterator[Row]:
    """Stream the records of `path`, each with a clean `label`, and `text` or both sides.

    A regression's label is target → number, with the same targets in every record.
    """
    if file_format is not None:
        layout = Layout(
            "its reader's format", lambda notes: file_format(path, notes), is_published=True
        )
        dataset = Dataset(str(path), layout, options.task)
        yield from _logged(dataset, dataset.labelled())
        return
    with open_dataset(str(path), options) as dataset:
        yield from _logged(dataset, dataset.labelled())


def read_unlabelled(path: Path, options: ReadOptions = _USUAL) -> Iterator[Row]:
    with open_dataset(str(path), options, wants_label=False) as dataset:
        yield from _logged(dataset, dataset.texts())


def _logged(dataset: Dataset, records: Iterator[Row]) -> Iterator[Row]:
    if columns := dataset.layout.columns:
        logger.info("%s: text from %s, label from %s", dataset.name, columns.texts, columns.labels)
    yield from records
    for note in dataset.notes.lines():
        logger.warning("%s: %s", dataset.name, note)
