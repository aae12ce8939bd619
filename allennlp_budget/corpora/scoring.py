"""A model's score for each text: one label's probability, or a regression's value."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.errors import InputError, shown
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.labels import known_spelling
from allennlp_budget.schema.settings import Settings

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

    def table(self, texts: tuple[str, ...]) -> Scores:
        """Give (examples, outputs), with the numbers of `classify`. A pair's sides come in turn."""
        task = self.engine.task
        if not texts:
            return np.zeros((0, len(task.names)))
        logits = self.engine.cascade(self.settings).deciding_logits(texts)
        values: Any = task.of_classes.probs(logits) if task.has_classes else task.answers(logits)
        return np.asarray(values, np.float64)
