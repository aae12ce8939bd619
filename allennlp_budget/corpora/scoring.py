"""A model's score for each text: one label's probability, or a regression's value."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.errors import InputError, shown
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.labels import known_spelling
from allennlp_budget.schema.settings import Settings
from allennlp_budget.schema.tasks.task import Logits

Scores = NDArray[np.float64]


def column_of(engine: Engine, name: str | None) -> int:
    """Give the place of a label or target among the model's. A lone target needs no name."""
    names = engine.task.names
    if name is None and len(names) == 1:
        return 0
    spelling = None if name is None else known_spelling(name, names)
    if spelling not in names:
        given = "a label is needed" if name is None else f"the model has no label {shown(name)}"
        raise InputError(f"{given}; choose among {shown(names)}")
    return names.index(spelling)


@dataclass(frozen=True)
class Scorer:
    engine: Engine
    settings: Settings

    def logits(self, texts: tuple[str, ...]) -> Logits:
        """Give (examples, outputs). A pair's two sides come in turn."""
        if not texts:
            return np.zeros((0, len(self.engine.task.names)), np.float32)
        return self.engine.cascade(self.settings).deciding_logits(texts)

    def scores(self, logits: Logits) -> Scores:
        """Give the probabilities or values that `classify` would."""
        task = self.engine.task
        values: Any = task.of_classes.probs(logits) if task.has_classes else task.answers(logits)
        return np.asarray(values, np.float64)

    def are_given(self, logits: Logits) -> NDArray[np.bool_]:
        """Say which labels each text is given."""
        task = self.engine.task.of_classes
        answers = task.answers(self.engine.cascade(self.settings).favoured(logits))
        return task.one_hot(answers) > 0
