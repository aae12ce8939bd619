from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean

import numpy as np
from allennlp.nn.util import dist_reduce_sum
from numpy.typing import NDArray
from torch import Tensor

from allennlp_budget.evaluation.seen import check_enough_new
from allennlp_budget.evaluation.vocabulary_curve import VocabularyCurve
from allennlp_budget.schema.tasks import Task
from allennlp_budget.schema.tasks.task import Measures

Point = tuple[float, int | None]
"""A budget and a vocabulary size. None is the whole vocabulary."""


class SeenRows:
    """Counts the rows that evaluation leaves out, since training saw their texts."""

    def __init__(self) -> None:
        self.count = 0
        self.new = 0
        self._batches = 0
        self._new_batches = 0.0
        self._sum_of_losses = 0.0
        self._sum_given = 0.0

    def batch_loss(self, loss: Tensor, is_new: NDArray[np.bool_]) -> Tensor:
        """Count a batch whose new rows have this loss, and give the loss to report for it.

        AllenNLP wants a loss of every batch, and takes their mean. What is reported keeps that mean
        at the new rows' own.
        """
        self.count += int((~is_new).sum())
        self.new += int(is_new.sum())
        self._batches += 1
        self._new_batches += float(is_new.mean())
        self._sum_of_losses += float(is_new.mean()) * loss.item()
        wanted_sum = self._batches * self._sum_of_losses / (self._new_batches or 1)
        reported = loss.new_tensor(wanted_sum - self._sum_given)
        self._sum_given = wanted_sum
        return reported if self.count else loss

    def check(self) -> None:
        check_enough_new(self.new, self.count)


class DialMetrics:
    """The task's metric at the model's own dials, and along each of the two with the other held."""

    def __init__(self, own: Point, budgets: Sequence[float], vocab_sizes: Sequence[int]) -> None:
        self.own = own
        self._by_budget = {budget: (budget, own[1]) for budget in budgets}
        self._by_size = {size: (own[0], size) for size in vocab_sizes}
        self._full: list[Point] = [(own[0], None)] if vocab_sizes else []
        self._sums: defaultdict[Point, Measures] = defaultdict(partial(np.zeros, 2))
        self._unseen = 0
        self.seen = SeenRows()

    def points(self) -> list[Point]:
        return list(
            dict.fromkeys([*self._by_budget.values(), *self._by_size.values(), *self._full])
        )

    def add(self, task: Task, logits: Mapping[Point, Tensor], label: Tensor) -> None:
        truths = label.cpu().numpy()
        if task.has_classes:
            self._unseen += int(
                (truths < 0 if task.of_classes.is_exclusive else truths[:, -1]).sum()
            )
        for point, each in logits.items():
            answers = task.answers(each.detach().float().cpu().numpy())
            self._sums[point] += task.tallies(answers, truths).sum(0)

    def join_workers(self) -> None:
        self._unseen = dist_reduce_sum(self._unseen)
        self.seen.count = dist_reduce_sum(self.seen.count)
        self.seen.new = dist_reduce_sum(self.seen.new)
        for point in self.points():
            self._sums[point] = np.array(list(map(dist_reduce_sum, self._sums[point].tolist())))

    def reset(self) -> None:
        self._sums.clear()
        self.seen = SeenRows()
        self._unseen = 0

    def at(self, point: Point) -> float:
        above, below = self._sums[point].tolist()
        return float(above / max(1, below))

    def curves(self, task: Task, full_size: int) -> dict[str, float]:
        name = task.metric
        by_budget = {f"{name}@{b}": self.at(point) for b, point in self._by_budget.items()}
        by_size = {size: self.at(point) for size, point in self._by_size.items()}
        metrics = {f"mean_{name}": fmean(by_budget.values()), **by_budget, "seen": self.seen.count}
        metrics |= {f"vocab_{name}@{size}": value for size, value in by_size.items()}
        if not task.has_classes:
            return metrics
        if by_size:
            curve = VocabularyCurve(by_size, full_size, self.at(self._full[0]))
            metrics["vocab_auc"] = curve.auc()
            metrics |= {f"vocab@-{lost}%": curve.vocab_at(lost) for lost in (3, 5)}
        return metrics | {"unseen_labels": self._unseen}
