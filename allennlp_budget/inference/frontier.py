"""The policies that a model stores, and which of them a promise gets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from msgspec import structs

from allennlp_budget.core.dials import Dials
from allennlp_budget.core.parts import Parts
from allennlp_budget.errors import InputError, shown
from allennlp_budget.inference.abstention import RISK, least_levels
from allennlp_budget.inference.cascade import Policy, Rule, Step
from allennlp_budget.inference.catching import catching_for
from allennlp_budget.inference.stages.kinds import StoredStage, load_stage
from allennlp_budget.inference.stages.stage import Stage
from allennlp_budget.schema.formats import conforming
from allennlp_budget.schema.frontier_format import (
    StoredDials,
    StoredFrontier,
    StoredPolicy,
    StoredTally,
    unpacked,
)
from allennlp_budget.schema.settings import NO_SETTINGS, Settings
from allennlp_budget.schema.tasks.class_task import ClassTask

USUAL_DROP = 0.5
# A policy that abstains may give up this share of the error that it is allowed.
_DROP_FOR_AN_ERROR = 0.1
# It then answers fewer texts, which is worth it only for so many times the speed.
_LEAST_SAVING = 4


def unpacked_frontier(data: bytes) -> StoredFrontier[Any]:
    """Read a frontier's file, and check it against its schema."""
    return conforming(unpacked(data), StoredFrontier[StoredStage], "its frontier")


def stored_dials(dials: Dials, settings: Settings = NO_SETTINGS) -> StoredDials:
    """All but the budget that has a say in an answer."""
    cutting, size = dials.cutting, settings.vocab_size or dials.vocab_size
    return StoredDials(
        settings.max_words or dials.budget.max_words,
        size if size and size < dials.full_size else None,
        settings.selector or dials.selector,
        *(cutting.cut, cutting.unit, cutting.unit_rule),
    )


@dataclass(frozen=True)
class Frontier:
    stored: StoredFrontier[Any]
    stages: Mapping[str, Stage]

    @classmethod
    def over(cls, stored: StoredFrontier[Any], parts: Parts) -> "Frontier":
        """Give the stored policies their stages."""
        own = cls(stored, {name: load_stage(kind, parts) for name, kind in stored.stages.items()})
        for policy in *stored.policies, *(each.policy for each in stored.tallies):
            for place, step in enumerate(own.steps(policy)):
                if len(step.weights) != place + 1:
                    raise ValueError(f"the stage {shown(step.stage.name)} does not fit its policy")
        return own

    @property
    def usual_drop(self) -> float:
        """What "auto" alone may give up."""
        return USUAL_DROP if self.stored.max_drop is None else self.stored.max_drop

    def steps(self, policy: StoredPolicy) -> Policy:
        return [Step(self.stages[s.stage], s.weights, s.threshold) for s in policy.steps]

    def within(self, max_drop: float | None) -> StoredPolicy:
        """The cheapest that is certified to lose no more."""
        most = self.usual_drop if max_drop is None else max_drop
        best, *others = self.stored.policies
        return [best, *(each for each in others if each.max_drop <= most)][-1]

    def holds_at(self, dials: Dials, settings: Settings = NO_SETTINGS) -> bool:
        return stored_dials(dials, settings) == self.stored.dials

    def for_settings(
        self, settings: Settings, dials: Dials, task: ClassTask
    ) -> tuple[Policy, Rule]:
        """Give the policy, and any thresholds at which it withholds labels or gives them."""
        if settings.promise:
            self._check_holds(settings, dials)
        if settings.max_error is None and settings.min_recall is None:
            return self.steps(self.within(settings.max_drop)), None
        if not self.stored.tallies:
            raise InputError(
                f"{settings.promise} needs labels, and this export was certified on texts without "
                "any; export its archive again, with labelled texts as --valid"
            )
        tally, risk = self._tally(settings)
        if settings.min_recall is not None:
            return self.steps(tally.policy), catching_for(tally, settings.min_recall, task, risk)
        levels = least_levels(tally, settings.max_error, task.names, self.stored.texts, risk)
        return self.steps(tally.policy), levels

    def _tally(self, settings: Settings) -> tuple[StoredTally, float]:
        """If the certifying texts have a say in which it is, each gets a share of the risk."""
        best, *others = tallies = self.stored.tallies
        if settings.max_drop is not None:
            within = [each for each in others if each.policy.max_drop <= settings.max_drop]
            return [best, *within][-1], RISK / len(tallies)
        if (max_error := settings.max_error) is None:
            return best, RISK
        least = max_error if isinstance(max_error, float) else min(dict(max_error).values())
        careful = [each for each in others if each.expected_drop <= _DROP_FOR_AN_ERROR * least]
        far_cheaper = [e for e in careful if _LEAST_SAVING * e.policy.cost <= best.policy.cost]
        return [best, *far_cheaper][-1], RISK

    def _check_holds(self, settings: Settings, dials: Dials) -> None:
        if self.stored.dials is None:
            raise InputError(
                f"{settings.promise} needs a certified model, and this export is too old to "
                "be one; export its archive again, with --valid"
            )
        asked = structs.asdict(stored_dials(dials, settings))
        for name, own in structs.asdict(self.stored.dials).items():
            if asked[name] != own:
                raise InputError(
                    f"{settings.promise} is certified only at the model's own {name}, not at "
                    f"{shown(asked[name])}; `export --valid` certifies a model as it exports it"
                )
