"""A config's trainers and data loader, with what they leave open filled in from a schedule."""

import copy
import inspect
from dataclasses import dataclass
from typing import Any

from allennlp.common import Lazy, Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader
from allennlp.training import GradientDescentTrainer, Trainer
from more_itertools import always_iterable

from allennlp_budget.errors import shown
from allennlp_budget.fitting.schedule import AUTO, Pace
from allennlp_budget.schema.checks import checked_count
from allennlp_budget.schema.tasks import Task

USUAL_BATCH_SIZE = 32
_WORD_VECTORS = ["^embedder.weight"]


@dataclass(frozen=True)
class Trainers:
    """What trains one network. The keys are those of "data_aggregation"."""

    data_loader: Lazy[DataLoader]
    trainer: Lazy[Trainer]
    warm_start_trainer: Lazy[Trainer] | None
    selector_trainer: Lazy[Trainer] | None
    min_batches_per_epoch: Any

    def __post_init__(self) -> None:
        """AllenNLP's usual trainer takes any key, and would ignore a misspelt one."""
        arguments = inspect.signature(GradientDescentTrainer.from_partial_objects).parameters
        known = {*arguments, "type", "run_sanity_checks"} - {"kwargs"}
        for name in "trainer", "warm_start_trainer", "selector_trainer":
            given = settings_of(getattr(self, name))
            is_usual = given.get("type", "gradient_descent") == "gradient_descent"
            if is_usual and (unknown := sorted(given.keys() - known)):
                raise ConfigurationError(f'"{name}" has unknown keys: {shown(unknown)}')
        if self.min_batches_per_epoch != AUTO:
            checked_count(self.min_batches_per_epoch, "min_batches_per_epoch")

    @property
    def has_epochs(self) -> bool:
        """Whether the last phase trains at all."""
        return settings_of(self.trainer).get("num_epochs") != 0

    @property
    def min_batches(self) -> int | None:
        """The config's own number, if it gives one."""
        return None if self.min_batches_per_epoch == AUTO else int(self.min_batches_per_epoch)

    @property
    def batch_size(self) -> int | None:
        """The config's own number, or None if it says "auto"."""
        size = _batching(settings_of(self.data_loader)).get("batch_size") or USUAL_BATCH_SIZE
        return None if size == AUTO else int(size)

    @property
    def has_plain_buckets(self) -> bool:
        """Whether the data loader only groups the examples by length."""
        loader = settings_of(self.data_loader)
        sampler = loader.get("batch_sampler") or {}
        return (
            loader.keys() <= {"batch_sampler", "quiet"}
            and sampler.get("type") == "bucket"
            and sampler.keys() <= {"type", "batch_size", "sorting_keys"}
        )

    def loader_with(self, batch_size: int) -> Lazy[DataLoader]:
        """Give the data loader, with this size in place of "auto"."""
        settings = settings_of(self.data_loader)
        if self.batch_size is None:
            _batching(settings)["batch_size"] = batch_size
        return with_settings(self.data_loader, settings)


def paced(trainer: Lazy[Trainer], pace: Pace, task: Task) -> Lazy[Trainer]:
    """Give the trainer with the pace's numbers wherever it has none of its own.

    The word vectors' group has a rate of its own, and any other follows the optimizer. Where the
    config validates by accuracy, a task of classes does so by its own metric.
    """
    settings = settings_of(trainer)
    if task.has_classes and (metrics := settings.get("validation_metric")):
        names = [name.replace("accuracy", task.metric) for name in always_iterable(metrics)]
        settings["validation_metric"] = names
    if settings.get("num_epochs", AUTO) == AUTO:
        settings["num_epochs"] = pace.epochs
    if isinstance(optimizer := settings.get("optimizer"), dict):
        if optimizer.get("lr", AUTO) == AUTO:
            optimizer["lr"] = pace.rate
        for patterns, group in optimizer.get("parameter_groups") or ():
            if group.get("lr", AUTO if patterns == _WORD_VECTORS else None) == AUTO:
                group["lr"] = pace.group_rate
    return with_settings(trainer, settings)


def has_lazy_vectors(trainer: dict[str, Any]) -> bool:
    """Say whether a trainer's settings move the word vectors by "lazy_adam"."""
    optimizer = trainer.get("optimizer")
    if not isinstance(optimizer, dict) or optimizer.get("type") != "lazy_adam":
        return False
    groups = optimizer.get("parameter_groups") or ()
    return any(patterns == _WORD_VECTORS and group.get("lazy") for patterns, group in groups)


def settings_of(lazy: Lazy[Any] | None) -> dict[str, Any]:
    """Give a copy of a section of the config that has not been built yet."""
    return {} if lazy is None else copy.deepcopy(lazy._params.as_dict(quiet=True))


def with_settings(lazy: Lazy[Any], settings: dict[str, Any]) -> Lazy[Any]:
    """Give a section that is built in the same way, but from these settings."""
    changed = copy.copy(lazy)
    changed._params = Params(settings, lazy._params.history)
    return changed


def _batching(loader: dict[str, Any]) -> dict[str, Any]:
    """Give the part of a data loader's settings that has the batch size."""
    return loader.get("batch_sampler") or loader
