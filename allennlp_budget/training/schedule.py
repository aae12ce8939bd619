"""A trainer's epochs and learning rates, where its config says "auto"."""

import copy
import math
from collections.abc import Sized
from dataclasses import dataclass

from allennlp.common import Lazy, Params
from allennlp.training import Trainer
from more_itertools import always_iterable

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.selectors.corpus import Corpus
from allennlp_budget.schema.tasks import Task
from allennlp_budget.training.vectors.linear_stage import starts_from_linear_stage

AUTO = "auto"
_USUAL_BATCH = 32
MOST_EPOCHS = 12


@dataclass(frozen=True)
class Schedule:
    epochs: int
    rate: float
    group_rate: float
    """Of a parameter group. In the shipped configs that is the word vectors."""

    def fill(self, trainer: Lazy[Trainer], task: Task) -> Lazy[Trainer]:
        """With these in place of each "auto". Any other value stays.

        Where the config validates by accuracy, a task of classes does by its own metric.
        """
        settings = copy.deepcopy(trainer._params.as_dict(quiet=True))
        if task.has_classes and (metrics := settings.get("validation_metric")):
            own_metrics = [e.replace("accuracy", task.metric) for e in always_iterable(metrics)]
            settings["validation_metric"] = own_metrics
        optimizer = settings.get("optimizer")
        optimizer = optimizer if isinstance(optimizer, dict) else {}
        places = [(settings, "num_epochs", self.epochs), (optimizer, "lr", self.rate)] + [
            (group, "lr", self.group_rate) for _, group in optimizer.get("parameter_groups") or ()
        ]
        for section, key, value in places:
            if section.get(key) == AUTO:
                section[key] = value
        own = copy.copy(trainer)
        own._params = Params(settings, trainer._params.history)
        return own


@dataclass(frozen=True)
class Workload:
    """What the schedule depends on."""

    texts: int
    words: float
    """In a text, on average."""
    labels: int
    """A regression counts as two."""
    is_pretrained: bool
    knows_linear_stage: bool
    """Whether the word vectors start from it."""

    @classmethod
    def of(cls, model: BudgetedModel, corpus: Corpus, texts: int) -> "Workload":
        words = sum(len(side) for each in corpus.examples for side in each) / len(corpus.examples)
        labels = len(model.task.names) if model.task.has_classes else 2
        return cls(texts, words, labels, model.pieces is not None, starts_from_linear_stage(model))

    def on_whole_texts(self, loader: Sized, copies: int = 1) -> Schedule:
        """Each label needs steps of its own, and few words can afford to be read again.

        An epoch that has several `copies` of each text, as fragments, reads it that many times.
        """
        try:
            batches = max(1, len(loader))
        except TypeError:  # A lazy loader may not know.
            batches = math.ceil(self.texts / _USUAL_BATCH)
        if self.is_pretrained:
            return Schedule(
                _clamped(8 * self.labels / batches, 1, min(4, MOST_EPOCHS)), *self._rates()
            )
        epochs = (300 + 30 * self.labels) / batches
        if not self.knows_linear_stage:
            epochs = max(epochs, min(4, 3e6 / (self.texts * self.words + 1)) / copies)
        return Schedule(_clamped(epochs, 1, MOST_EPOCHS), *self._rates())

    def after_warm_start(self) -> Schedule:
        return Schedule(1 if self.is_pretrained else 2, *(each / 2 for each in self._rates()))

    def _rates(self) -> tuple[float, float]:
        """The gradient that sets a label apart is weaker among many."""
        if self.is_pretrained:
            return 1e-4, 1e-4
        rate = round(min(6e-3, 2e-3 * (self.labels / 2) ** 0.25), 4)
        return rate, rate if self.knows_linear_stage else 1.5 * rate


def _clamped(value: float, least: int, most: int) -> int:
    return max(least, min(most, math.floor(value + 0.5)))
