"""The probability above which each of several labels is given."""

from dataclasses import replace

import numpy as np

from allennlp_budget.schema.tasks.class_task import Values
from allennlp_budget.schema.tasks.multilabel import Multilabel
from allennlp_budget.schema.tasks.task import Codes, Logits

_LIMITS = 0.06, 0.9
_SHIFTS = -1.5, -1, -0.6, -0.3, 0.3, 0.6, 1, 1.5


def with_thresholds(task: Multilabel, logits: Logits, truths: Codes) -> Multilabel:
    """Those that are best for micro-F1 and macro-F1 together, on held-out texts.

    To try each label's thresholds would fit the noise of its few texts. But under honest
    probabilities F1 is best at a threshold of half that F1 (Lipton et al., 2014), so each label's
    lies between half of micro-F1 and half of its own, as the probabilities expect those. If the
    labels show that they are not honest, all the thresholds move together.
    """
    probs, found = task.probs(logits), np.array(task.thresholds)
    for _ in range(8):
        is_given = probs > found
        hits, sizes = 2 * (is_given * probs).sum(0), is_given.sum(0) + probs.sum(0)
        micro = hits.sum() / max(1, sizes.sum())
        own = (hits + 0.3 * micro) / (sizes + 0.3)
        # What one more answer does to macro-F1, where what it does to micro-F1 is 1.
        effects = (sizes.mean() + 1) / (sizes + 1)
        found = ((micro + effects * own) / (1 + effects) / 2).clip(*_LIMITS)
    if _merit(task, logits, truths) == 1:  # As it is on a kept classifier's own labels.
        return task
    usual = _at(task, found)
    others = (_at(task, 1 / (1 + (1 / found - 1) * np.exp(-each))) for each in _SHIFTS)
    other = max(others, key=lambda each: _merit(each, logits, truths))
    gaps = np.subtract(*(task.measure(each.answers(logits), truths) for each in (other, usual)))
    gain = _merit(other, logits, truths) - _merit(usual, logits, truths)
    # It is the best of several, so one standard error would often be luck.
    return other if gain > 2 * gaps.std() / len(gaps) ** 0.5 else usual


def _at(task: Multilabel, thresholds: Values) -> Multilabel:
    return replace(task, thresholds=thresholds.clip(*_LIMITS).astype(float).round(4).tolist())


def _merit(task: Multilabel, logits: Logits, truths: Codes) -> float:
    scores = task.scores(task.answers(logits), truths)
    return float(scores["micro_f1"] + scores["macro_f1"]) / 2
