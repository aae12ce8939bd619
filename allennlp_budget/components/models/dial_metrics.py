from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from allennlp.nn.util import dist_reduce_sum
from torch import Tensor

from allennlp_budget.evaluation.vocabulary_curve import VocabularyCurve
from allennlp_budget.schema.tasks import Task

Point = tuple[float, int | None]
"""A budget and a vocabulary size. None is the whole vocabulary."""


class DialMetrics:
    """The task's metric at the model's own dials, and along each of the two with the other held."""

    def __init__(self, own: Point, budgets: Sequence[float], vocab_sizes: Sequence[int]) -> None:
        self.own = own
        self._by_budget = {budget: (budget, own[1]) for budget in budgets}
        self._by_size = {size: (own[0], size) for size in vocab_sizes}
        self._full: list[Point] = [(own[0], None)] if vocab_sizes else []
        self._sums: defaultdict[Point, float] = defaultdict(float)
        self._total = self._unseen = 0

    def points(self) -> list[Point]:
        return list(
            dict.fromkeys([*self._by_budget.values(), *self._by_size.values(), *self._full])
        )

    def add(self, task: Task, logits: Mapping[Point, Tensor], label: Tensor) -> None:
        truths = label.cpu().numpy()
        self._total += len(truths)
        self._unseen += int((truths < 0).sum()) if task.has_classes else 0
        for point, each in logits.items():
            answers = task.answers(each.detach().float().cpu().numpy())
            self._sums[point] += float(task.measure(answers, truths).sum())

    def join_workers(self) -> None:
        self._total, self._unseen = dist_reduce_sum(self._total), dist_reduce_sum(self._unseen)
        for point in self.points():
            self._sums[point] = dist_reduce_sum(float(self._sums[point]))

    def reset(self) -> None:
        self._sums.clear()
        self._total = self._unseen = 0

    def at(self, point: Point) -> float:
        return self._sums[point] / max(1, self._total)

    def curves(self, task: Task, full_size: int) -> dict[str, float]:
        name = task.metric
        by_budget = {f"{name}@{b}": self.at(point) for b, point in self._by_budget.items()}
        by_size = {size: self.at(point) for size, point in self._by_size.items()}
        metrics = {f"mean_{name}": fmean(by_budget.values()), **by_budget}
        metrics |= {f"vocab_{name}@{size}": value for size, value in by_size.items()}
        if not task.has_classes:
            return metrics
        if by_size:
            curve = VocabularyCurve(by_size, full_size, self.at(self._full[0]))
            metrics["vocab_auc"] = curve.auc()
            metrics |= {f"vocab@-{lost}%": curve.vocab_at(lost) for lost in (3, 5)}
        return metrics | {"unseen_labels": self._unseen}
