"""Validation and test data, of which no worker leaves a row out."""

from collections.abc import Iterator, Sequence
from logging import getLogger
from typing import Any

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader, TensorDict
from allennlp.models import Model
from allennlp.nn.util import dist_reduce_sum
from more_itertools import chunked

from allennlp_budget.core.fingerprints import SeenTexts
from allennlp_budget.errors import InputError, shown
from allennlp_budget.evaluation.seen import TooFewNewTexts, check_enough_new, new_rows
from allennlp_budget.schema.labels import CLASSIFICATION, MULTILABEL, REGRESSION
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks import Task
from allennlp_budget.training import workers
from allennlp_budget.training.corpus_loader import label_tensor

logger = getLogger(__name__)

_LABEL_TYPES = {CLASSIFICATION: str, MULTILABEL: tuple, REGRESSION: dict}


class HeldOut(DataLoader):
    """Gives this worker's share of the records as lines, which the model cuts at each budget."""

    def __init__(self, records: Sequence[Record], task: Task, batch_size: int) -> None:
        self._batches = list(chunked(records[workers.rank() :: workers.count()], batch_size))
        self._task = task
        self._device = torch.device("cpu")

    def __iter__(self) -> Iterator[TensorDict]:
        # A model gives no loss and no metrics for a batch without texts.
        return workers.in_step(map(self._batch, self._batches), {"label": None})  # type: ignore[dict-item]

    def __len__(self) -> int:
        return len(self._batches)

    def set_target_device(self, device: torch.device) -> None:
        self._device = device

    @torch.no_grad()
    def metrics_of(self, model: Model) -> dict[str, float]:
        self.set_target_device(next(model.parameters()).device)
        model.eval().get_metrics(reset=True)
        losses = [outputs["loss"].item() for batch in self if (outputs := model(**batch))]
        loss = dist_reduce_sum(float(sum(losses))) / max(1, dist_reduce_sum(len(losses)))
        return model.get_metrics(reset=True) | {"loss": loss}

    def _batch(self, records: Sequence[Record]) -> Any:
        codes = self._task.codes([record.label for record in records])
        label = label_tensor(self._task, codes).to(self._device)
        return {"record": [record.row() for record in records], "label": label}


def usable(records: list[Record], path: Any, task: Task, seen: SeenTexts) -> list[Record]:
    """Check held-out records against the task. Give none if too few of them are new."""
    labels = [record.label for record in records]
    if not all(isinstance(label, _LABEL_TYPES[task.kind]) for label in labels):
        raise ConfigurationError('dataset_reader and validation_dataset_reader differ in "task"')
    if unseen := task.unseen(labels):
        if unseen.total() == sum(len(task.classes_of(label)) for label in labels):
            raise InputError(
                f"{path}: none of its labels {shown(list(unseen))} is among the training labels "
                f"{shown(sorted(task.names))}; check train_data_path and validation_data_path"
            )
        logger.warning(
            "%s: %d texts have labels that training lacks, and count as errors: %s",
            path,
            unseen.total(),
            shown(list(unseen)),
        )
    new = len(new_rows(records, seen))
    try:
        check_enough_new(new, len(records) - new)
    except TooFewNewTexts as error:
        logger.warning("%s is not used: %s", path, error)
        return []
    return records
