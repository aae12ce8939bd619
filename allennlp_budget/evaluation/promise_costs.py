"""What a promise costs on labelled texts: texts that go unanswered, or false alarms."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc

from allennlp_budget.errors import InputError
from allennlp_budget.inference.abstention import RISK, levels_of
from allennlp_budget.inference.cascade import Cascade
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import Settings
from allennlp_budget.schema.tasks import Task
from allennlp_budget.schema.tasks.class_task import Claims, ClassTask
from allennlp_budget.schema.tasks.task import Codes, Logits


def cost_of_promise(cascade: Cascade, task: Task, logits: Logits, truths: Codes) -> Row:
    """Give `answered` and `error` under a `max_error`, and `caught` under a `min_recall`."""
    if cascade.least_levels is not None:
        claims = task.of_classes.claims(logits)
        is_given = levels_of(claims) >= cascade.least_levels[claims.places]
        return _answered(task.of_classes, claims, is_given, truths)
    if cascade.catching is None:
        return {}
    given = task.of_classes.one_hot(task.answers(cascade.favoured(logits))) > 0
    true = task.of_classes.one_hot(truths) > 0
    caught = {
        task.names[place]: {
            "recall": _share(given[true[:, place], place]),
            "false_alarms": _share(given[~true[:, place], place]),
            "precision": _share(true[given[:, place], place]),
            "support": int(true[:, place].sum()),
        }
        for place in cascade.catching.places.tolist()
    }
    return {"caught": caught}


def is_clearly_broken(promise: Settings, cost: Row, texts: int) -> bool:
    """Say whether chance cannot explain the shortfall in `cost`, which is of so many texts.

    The texts are then unlike those that certified the promise. A label's own error is not judged.
    """
    cases = [
        (1 - own["recall"], min(own["support"], texts), 100 - percent)
        for label, percent in promise.min_recall or ()
        if (own := cost["caught"].get(label))
    ]
    if isinstance(promise.max_error, int | float):
        cases.append((cost["error"], round(cost["answered"] * texts), promise.max_error))
    return any(
        bdtrc(round(failing * count) - 1, count, percent / 100) < RISK
        for failing, count, percent in cases
    )


def curve_of(task: ClassTask, logits: Logits, truths: Codes) -> list[Row]:
    """Give the cost if it gave only the surest tenth of its labels, the surest fifth, and so on."""
    claims = task.claims(logits)
    order = (-claims.log_odds).argsort(kind="stable")
    ranks = order.argsort()
    counts = sorted({round(len(order) * twentieths / 20) for twentieths in range(2, 21)} - {0})
    return [
        _answered(task, claims, ranks < count, truths)
        | {"confidence": float(1 / (1 + np.exp(-claims.log_odds[order[count - 1]])))}
        for count in counts
    ]


def certified(engine: Engine, promises: Iterable[Settings]) -> Iterator[Settings]:
    """Give those that the model can keep."""
    for promise in promises:
        try:
            engine.cascade(promise)
        except InputError:
            continue
        yield promise


def _answered(task: ClassTask, claims: Claims, is_given: NDArray[np.bool_], truths: Codes) -> Row:
    """A text is answered if none of its labels is withheld, even if it then has none."""
    is_wrong = task.one_hot(truths)[claims.rows, claims.places] == 0
    withheld = len(np.unique(claims.rows[~is_given]))
    return {"answered": 1 - withheld / len(truths), "error": _share(is_wrong[is_given])}


def _share(flags: NDArray[np.bool_]) -> float:
    return float(flags.sum() / max(1, len(flags)))
