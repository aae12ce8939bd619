"""A model's choice of cut, by name."""

from dataclasses import dataclass, replace

from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cut import CutRule, Scores
from allennlp_budget.core.threshold import Threshold
from allennlp_budget.core.units import UNITS
from allennlp_budget.errors import InputError, shown

_CHOICES = {
    "cut": ("per_text", "threshold", "positive"),
    "unit": UNITS,
    "unit_rule": ("within_budget", "any_word"),
}


@dataclass(frozen=True)
class Cutting:
    cut: str = "per_text"
    unit: str = "word"
    unit_rule: str = "within_budget"

    def __post_init__(self) -> None:
        for key, choices in _CHOICES.items():
            if (value := getattr(self, key)) not in choices:
                raise InputError(f"{key} must be one of {shown(choices)}, not {shown(value)}")

    def at(self, budget: Budget, quantiles: Scores) -> tuple[Budget, CutRule]:
        """Each text's limit and the rule, for a selector whose scores have these quantiles."""
        rule = CutRule(whole_units=self.unit_rule == "any_word")
        if self.cut == "positive":
            return budget, replace(rule, threshold=Threshold(0.0))
        if self.cut == "threshold" and budget.fraction < 1:
            threshold = Threshold.meeting(budget.fraction, quantiles)
            return replace(budget, fraction=1.0), replace(rule, threshold=threshold)
        return budget, rule
