"""The one setting that a report recommends."""

from collections.abc import Sequence

import numpy as np

from allennlp_budget.evaluation.evaluator import Trial
from allennlp_budget.schema.tasks import Task

LARGEST_DROP = 2
FIXED_DROP = 1
_LEAST_GAIN = 1.2
_Z = 1.645
_RULE_OF_THREE = 3


def most_accurate(task: Task, budgets: Sequence[Trial], autos: Sequence[Trial]) -> Trial:
    """Give budget 1, or the frontier's first policy if that does better. Costs are against it."""
    firsts = [each for each in autos[:1] if each.settings.max_drop == 0]
    sign = 1 if task.sign == "+" else -1
    return max([budgets[-1], *firsts], key=lambda each: sign * each.figures[task.metric])


def recommended(
    task: Task, budgets: Sequence[Trial], autos: Sequence[Trial], distinct_texts: int
) -> Trial:
    """Give the most accurate policy, unless another is clearly faster. `budgets` rise to 1.

    That is the most careful of `autos` that is at least half as fast as any. Failing those, it is
    the least budget from which all larger ones stay close, on enough texts to show that.
    """
    whole = most_accurate(task, budgets, autos)

    def is_faster(each: Trial) -> bool:
        speed = each.speed
        return speed.median >= _LEAST_GAIN * whole.speed.median and speed.low > whole.speed.median

    def lost(each: Trial) -> float:
        return task.lost(each.figures[task.metric], whole.figures[task.metric])

    def keeps_its_promise(each: Trial) -> bool:
        """On texts unlike the validation texts, it may not."""
        noise = 100 * float(np.std(whole.measures - each.measures)) / len(each.measures) ** 0.5
        return bool(lost(each) <= (each.settings.max_drop or 0) + 2 * noise)

    def may_lose(each: Trial) -> float:
        """Give an upper bound at 95%. A few texts that lose nothing show little."""
        margin = _Z * float(np.std(whole.measures - each.measures)) / distinct_texts**0.5
        if task.has_classes:
            return lost(each) + 100 * max(margin, _RULE_OF_THREE / distinct_texts)
        return task.lost(each.figures[task.metric] + margin, whole.figures[task.metric])

    if fitting := [each for each in autos if is_faster(each) and keeps_its_promise(each)]:
        fastest = max(each.speed.median for each in fitting)
        return next(each for each in fitting if 2 * each.speed.median >= fastest)
    best = whole
    for each in reversed(budgets):
        if lost(each) > FIXED_DROP + 1e-9:
            break
        if may_lose(each) <= LARGEST_DROP:
            best = each
    return best if is_faster(best) else whole
