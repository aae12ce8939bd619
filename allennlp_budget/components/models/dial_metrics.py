from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from allennlp.nn.util import dist_reduce_sum
from torch import Tensor

from allennlp_budget.components.models.tasks import Classification, Task
from allennlp_budget.components.readers.fields import UNSEEN_LABEL
from allennlp_budget.evaluation.vocabulary_curve import VocabularyCurve

Dials = tuple[float, int | None]
"""A budget and a vocabulary size. None is the whole vocabulary."""


class DialMetrics:
    """The task's metric at the model's own dials, and along each of the two with the other held."""

    def __init__(
        self, task: Task, own: Dials, budgets: Sequence[float], vocab_sizes: Sequence[int]
    ) -> None:
        self.own = own
        self._task = task
        self._by_budget = {budget: (budget, own[1]) for budget in budgets}
        self._by_size = {size: (own[0], size) for size in vocab_sizes}
        self._full: list[Dials] = [(own[0], None)] if vocab_sizes else []
        self._sums: defaultdict[Dials, float] = defaultdict(float)
        self._total = self._unseen = 0

    def dials(self) -> list[Dials]:
        return list(
            dict.fromkeys([*self._by_budget.values(), *self._by_size.values(), *self._full])
        )

    def add(self, logits: Mapping[Dials, Tensor], label: Tensor) -> None:
        self._total += len(label)
        self._unseen += int((label == UNSEEN_LABEL).sum())
        for dials, each in logits.items():
            self._sums[dials] += self._task.measure(each.detach(), label).sum().item()

    def join_workers(self) -> None:
        self._total, self._unseen = dist_reduce_sum(self._total), dist_reduce_sum(self._unseen)
        for dials in self.dials():
            self._sums[dials] = dist_reduce_sum(float(self._sums[dials]))

    def reset(self) -> None:
        self._sums.clear()
        self._total = self._unseen = 0

    def at(self, dials: Dials) -> float:
        return self._sums[dials] / max(1, self._total)

    def curves(self, full_size: int) -> dict[str, float]:
        name = self._task.metric
        by_budget = {f"{name}@{b}": self.at(dials) for b, dials in self._by_budget.items()}
        by_size = {size: self.at(dials) for size, dials in self._by_size.items()}
        metrics = {f"mean_{name}": fmean(by_budget.values()), **by_budget}
        metrics |= {f"vocab_{name}@{size}": value for size, value in by_size.items()}
        if not isinstance(self._task, Classification):
            return metrics
        if by_size:
            curve = VocabularyCurve(by_size, full_size, self.at(self._full[0]))
            metrics["vocab_auc"] = curve.auc()
            metrics |= {f"vocab@-{lost}%": curve.vocab_at(lost) for lost in (3, 5)}
        return metrics | {"unseen_labels": self._unseen}
