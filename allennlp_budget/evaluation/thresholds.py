"""The probability above which each of several labels is given."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from allennlp_budget.schema.tasks.class_task import Values
from allennlp_budget.schema.tasks.multilabel import Multilabel
from allennlp_budget.schema.tasks.task import Codes, Logits

_LIMITS = 0.06, 0.9
_SHIFTS = -1.5, -1, -0.6, -0.3, 0.3, 0.6, 1, 1.5
_REFINEMENTS = 8
# A label that is hardly ever expected takes micro-F1 for its own F1.
_SMOOTHING = 0.3


def with_thresholds(task: Multilabel, logits: Logits, truths: Codes) -> Multilabel:
    """Give the task with the thresholds that are best for micro-F1 and macro-F1 together.

    To try each label's thresholds would fit the noise of its few held-out texts, so they come from
    the probabilities alone. If the labels show that those are not honest, all move together.
    """
    if _mean_f1(task, logits, truths) == 1:  # As it is on a kept classifier's own labels.
        return task
    thresholds = _expected_best(task.probs(logits), np.array(task.thresholds))
    expected = _with(task, thresholds)
    candidates = (_with(task, expit(logit(thresholds) + shift)) for shift in _SHIFTS)
    shifted = max(candidates, key=lambda candidate: _mean_f1(candidate, logits, truths))

    gain = _mean_f1(shifted, logits, truths) - _mean_f1(expected, logits, truths)
    gains = task.measure(shifted.answers(logits), truths)
    gains -= task.measure(expected.answers(logits), truths)
    # It is the best of several, so one standard error would often be luck.
    return shifted if gain > 2 * gains.std() / len(gains) ** 0.5 else expected


def _expected_best(probs: Values, thresholds: Values) -> Values:
    """Refine thresholds towards those that are best if the probabilities are honest.

    F1 is then best at a threshold of half that F1 (Lipton et al., 2014). So each label's lies
    between half of micro-F1 and half of its own F1, as the probabilities expect those.
    """
    for _ in range(_REFINEMENTS):
        is_given = probs > thresholds
        hits = 2 * (is_given * probs).sum(0)
        sizes = is_given.sum(0) + probs.sum(0)
        micro_f1 = hits.sum() / max(1, sizes.sum())
        label_f1 = (hits + _SMOOTHING * micro_f1) / (sizes + _SMOOTHING)
        # What one more answer does to macro-F1, where what it does to micro-F1 is 1.
        effects = (sizes.mean() + 1) / (sizes + 1)
        thresholds = ((micro_f1 + effects * label_f1) / (1 + effects) / 2).clip(*_LIMITS)
    return thresholds


def _with(task: Multilabel, thresholds: Values) -> Multilabel:
    return replace(task, thresholds=thresholds.clip(*_LIMITS).astype(float).round(4).tolist())


def _mean_f1(task: Multilabel, logits: Logits, truths: Codes) -> float:
    scores = task.scores(task.answers(logits), truths)
    return float(scores["micro_f1"] + scores["macro_f1"]) / 2
