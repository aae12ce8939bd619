"""How many texts a model answers, against how many of its answers are wrong."""

from contextlib import suppress

import numpy as np

from allennlp_budget.errors import InputError
from allennlp_budget.evaluation.evaluator import Evaluator, Measurement
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import Settings

ERRORS = 1, 2, 5, 10, 20, 30
_MOST_PROMISES = 3


def curve_of(evaluator: Evaluator, measured: Measurement) -> list[Row]:
    """If it gave only the surest tenth of its labels, the surest fifth, and so on."""
    task = evaluator.engine.task.of_classes
    claims = task.claims(measured.logits)
    order = (-claims.log_odds).argsort(kind="stable")
    is_wrong = 1 - task.certain(evaluator.truths)[claims.rows, claims.places][order]
    counts = sorted({round(len(order) * twentieths / 20) for twentieths in range(2, 21)} - {0})
    return [
        {
            "answered": len(np.unique(claims.rows[order[:count]])) / len(evaluator),
            "error": float(is_wrong[:count].mean()),
            "confidence": float(1 / (1 + np.exp(-claims.log_odds[order[count - 1]]))),
        }
        for count in counts
    ]


def promises_of(evaluator: Evaluator) -> list[Row]:
    """What the strictest round bounds that are certified do on these texts."""
    found: list[Row] = []
    for percent in ERRORS:
        with suppress(InputError):
            evaluator.engine.cascade(settings := Settings(max_error=percent))
            found.append(evaluator.at(settings).figures | {"max_error": percent})
        if len(found) == _MOST_PROMISES or (found and found[-1]["answered"] > 0.99):
            break
    return found
