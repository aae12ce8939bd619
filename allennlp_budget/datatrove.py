"""A filter step for datatrove's pipelines. It needs the extra `datatrove`."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from allennlp_budget.api import open_engine
from allennlp_budget.corpora.scoring import Scorer, column_of
from allennlp_budget.errors import InputError
from allennlp_budget.extras import base_class, need_extra
from allennlp_budget.schema.settings import Settings

if TYPE_CHECKING:
    from datatrove.data import Document
    from datatrove.pipeline.filters.base_filter import BaseFilter
    from datatrove.pipeline.writers.disk_base import DiskWriter
else:
    BaseFilter = base_class("datatrove.pipeline.filters.base_filter", "BaseFilter")

LabelScores = tuple[str, float] | Sequence[tuple[str, float]]


class BudgetFilter(BaseFilter):  # type: ignore[misc]
    """Keeps or removes each document by a model's scores, as datatrove's fastText filter does.

    # Parameters

    model : path
        A model's folder. Every worker opens it for itself, on one thread.
    keep_labels : `(label, least score)`, or a list of them
        A document stays if any of these labels has at least its score.
    remove_labels : the same
        A document goes if any of these has. With neither, all documents stay.
    save_labels_in_metadata : `bool`
        Whether the metadata gets each label's score, under `__label__NAME`.
    exclusion_writer : `DiskWriter`
        It writes the documents that go.
    settings
        `budget`, `max_drop`, `vocab_size`, `max_words` or `selector`, as for `predict`.
    """

    name = "allennlp-budget"

    def __init__(
        self,
        model: str | os.PathLike[str],
        keep_labels: LabelScores | None = None,
        remove_labels: LabelScores | None = None,
        save_labels_in_metadata: bool = True,
        exclusion_writer: "DiskWriter | None" = None,
        batch_size: int = 256,
        **settings: Any,
    ) -> None:
        need_extra("datatrove", "BudgetFilter", "datatrove")
        super().__init__(exclusion_writer, batch_size)
        if keep_labels and remove_labels:
            raise InputError("give keep_labels or remove_labels, and not both")
        if others := settings.keys() - {
            "budget",
            "max_drop",
            "vocab_size",
            "max_words",
            "selector",
        }:
            raise InputError(f"BudgetFilter has no setting {min(others)}")
        given: Any = keep_labels or remove_labels or []
        self.model = os.fspath(model)
        self.least_scores = [given] if given and isinstance(given[0], str) else list(given)
        self.keeps_matches = bool(keep_labels)
        self.save_labels_in_metadata = save_labels_in_metadata
        self.settings = settings
        self._scorer: Scorer | None = None

    def filter(self, doc: "Document") -> bool:
        return self.filter_batch([doc])[0]

    def filter_batch(self, batch: list["Document"]) -> list[bool]:
        if self._scorer is None:
            self._scorer = Scorer(open_engine(self.model, threads=1), Settings(**self.settings))
        engine = self._scorer.engine
        if engine.task.pairs:
            raise InputError("a document is one text, and this model takes pairs")
        scores = self._scorer.scores(self._scorer.logits(tuple([doc.text for doc in batch])))
        if self.save_labels_in_metadata:
            keys = [f"__label__{name}" for name in engine.task.names]
            for doc, row in zip(batch, scores.tolist(), strict=True):
                doc.metadata.update(zip(keys, row, strict=True))
        matches = np.zeros(len(batch), bool)
        for label, least in self.least_scores:
            matches |= scores[:, column_of(engine, label)] >= least
        return list((matches == self.keeps_matches).tolist())

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_scorer": None}
