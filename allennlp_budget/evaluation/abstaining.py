"""How many texts a model answers, against how many of its answers are wrong."""

from collections.abc import Iterator

import numpy as np

from allennlp_budget.errors import InputError
from allennlp_budget.evaluation.evaluator import Evaluator
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import Settings
from allennlp_budget.schema.tasks.class_task import ClassTask
from allennlp_budget.schema.tasks.task import Codes, Logits

_ERRORS = 1, 2, 5, 10, 20, 30
_MOST_PROMISES = 3


def curve_of(task: ClassTask, logits: Logits, truths: Codes) -> list[Row]:
    """If it gave only the surest tenth of its labels, the surest fifth, and so on."""
    claims = task.claims(logits)
    order = (-claims.log_odds).argsort(kind="stable")
    is_wrong = 1 - task.one_hot(truths)[claims.rows, claims.places][order]
    counts = sorted({round(len(order) * twentieths / 20) for twentieths in range(2, 21)} - {0})
    return [
        {
            "answered": len(np.unique(claims.rows[order[:count]])) / len(truths),
            "error": float(is_wrong[:count].mean()),
            "confidence": float(1 / (1 + np.exp(-claims.log_odds[order[count - 1]]))),
        }
        for count in counts
    ]


def certified_errors(engine: Engine) -> Iterator[int]:
    """The round values of `max_error` that the model can promise, the strictest first."""
    for percent in _ERRORS:
        try:
            engine.cascade(Settings(max_error=percent))
        except InputError:
            continue
        yield percent


def promises_of(evaluator: Evaluator) -> list[Row]:
    """What the strictest round bounds that are certified do on these texts."""
    found: list[Row] = []
    for percent in certified_errors(evaluator.engine):
        found.append(evaluator.at(Settings(max_error=percent)).figures | {"max_error": percent})
        if len(found) == _MOST_PROMISES or found[-1]["answered"] > 0.99:
            break
    return found
