"""Validation and test data, of which no worker leaves a row out."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from logging import getLogger
from typing import Any

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader, Instance, TensorDict, Vocabulary
from allennlp.data.data_loaders import SimpleDataLoader
from allennlp.models import Model
from allennlp.nn.util import dist_reduce_sum
from more_itertools import interleave_longest

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.readers.fields import label_in, line_of
from allennlp_budget.components.readers.header import task_in
from allennlp_budget.errors import InputError, shown
from allennlp_budget.evaluation.promises.roles import roles_of
from allennlp_budget.evaluation.seen import TooFewNewTexts, check_enough_new, new_rows
from allennlp_budget.schema.labels import CLASSIFICATION, MULTILABEL, REGRESSION, known_spelling
from allennlp_budget.schema.records import Record
from allennlp_budget.training import workers

logger = getLogger(__name__)

_BATCH_SIZE = 256
_LABEL_TYPES = {CLASSIFICATION: str, MULTILABEL: tuple, REGRESSION: dict}


class HeldOut(DataLoader):
    def __init__(self, loader: DataLoader, path: Any) -> None:
        self._loader = loader
        self._path = path

    def __iter__(self) -> Iterator[TensorDict]:
        # A model gives no loss and no metrics for a batch without texts.
        return workers.in_step(iter(self._loader), {"label": None})  # type: ignore[dict-item]

    def __len__(self) -> int:
        return len(self._loader)

    def iter_instances(self) -> Iterator[Instance]:
        return self._loader.iter_instances()

    def set_target_device(self, device: torch.device) -> None:
        self._loader.set_target_device(device)

    def index_with(self, vocab: Vocabulary) -> None:
        self._check_labels(vocab)
        self._loader.index_with(vocab)

    @cached_property
    def records(self) -> list[Record]:
        """Those of all the workers."""
        own = [Record.of(line_of(each)) for each in self.iter_instances()]
        return list(interleave_longest(*workers.from_each(own)))

    def is_new_to(self, model: BudgetedModel) -> bool:
        """Say whether enough of its texts are new for a figure. If not, training goes without."""
        new = len(new_rows(self.records, model.seen_texts()))
        try:
            check_enough_new(new, len(self.records) - new)
        except TooFewNewTexts as error:
            logger.warning("%s is not used: %s", self._path, error)
            return False
        return True

    def for_choices(self, model: BudgetedModel) -> "HeldOut":
        """The texts that may choose an epoch or a weight. The others will certify the result."""
        if not model.task.has_classes:
            return self
        rows = roles_of(self.records, model.seen_texts()).choosing
        choosing = {repr(self.records[row]) for row in rows}
        instances = {repr(Record.of(line_of(each))): each for each in self.iter_instances()}
        own = [instance for key, instance in instances.items() if key in choosing]
        return HeldOut(SimpleDataLoader(own, _BATCH_SIZE, vocab=model.vocab), self._path)

    @torch.no_grad()
    def metrics_of(self, model: Model, device: torch.device) -> dict[str, float]:
        self.set_target_device(device)
        model.eval().get_metrics(reset=True)
        losses = [outputs["loss"].item() for batch in self if (outputs := model(**batch))]
        loss = dist_reduce_sum(float(sum(losses))) / max(1, dist_reduce_sum(len(losses)))
        return model.get_metrics(reset=True) | {"loss": loss}

    def _check_labels(self, vocab: Vocabulary) -> None:
        task = task_in(vocab)
        labels = list(map(label_in, self.iter_instances()))
        kinds = {each for own in workers.from_each({*map(type, labels)}) for each in own}
        if kinds - {_LABEL_TYPES[task.kind]}:
            raise ConfigurationError(
                'dataset_reader and validation_dataset_reader differ in "task"'
            )
        if not task.has_classes:
            return
        own = Counter(name for label in labels for name in task.classes_of(label))
        counts = sum(workers.from_each(own), Counter())
        unseen = [name for name in counts if known_spelling(name, task.names) not in task.names]
        if unseen and len(unseen) == len(counts):
            raise InputError(
                f"{self._path}: none of its labels {shown(unseen)} is among the training labels "
                f"{shown(sorted(task.names))}; check train_data_path and validation_data_path"
            )
        if unseen:
            logger.warning(
                "%s: %d texts have labels that training lacks, and count as errors: %s",
                self._path,
                sum(counts[label] for label in unseen),
                shown(unseen),
            )
