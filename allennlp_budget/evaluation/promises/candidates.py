"""The stages that a model could use, and what each makes of some labelled texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from more_itertools import chunked

from allennlp_budget.inference.cascade import Policy
from allennlp_budget.inference.deciding import leads, weighted_sum
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.stages.linear import LinearStage
from allennlp_budget.inference.stages.network import NetworkStage
from allennlp_budget.inference.stages.stage import Costs, Stage
from allennlp_budget.inference.stages.transformer import TransformerStage
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks.class_task import ClassTask
from allennlp_budget.schema.tasks.task import Codes, Logits

_BUDGETS: tuple[float, ...] = 0.1, 0.2, 0.3, 0.5, 1.0
_FROZEN_BUDGETS = 0.5, 1.0
_STUDENT_BUDGETS = 0.2, 1.0
# For each word. A network that costs less than this is quickest on whole texts.
_COST_OF_A_CUT = 0.03


def stages_of(engine: Engine) -> list[Stage]:
    """All that a policy may use, each kind in order of cost."""
    parts = engine.parts
    stages: list[Stage] = []
    if parts.linear:
        stages.append(LinearStage(parts.linear))
    if parts.word_network:
        budgets = _STUDENT_BUDGETS if parts.has_student else _BUDGETS
        networks = [NetworkStage(parts.word_network, each, parts.has_student) for each in budgets]
        stages += networks if networks[0].cost_of_a_word > _COST_OF_A_CUT else networks[-1:]
    if parts.transformer:
        budgets = _FROZEN_BUDGETS if parts.transformer.is_frozen else _BUDGETS
        stages += [TransformerStage(parts.transformer, budget) for budget in budgets]
    return stages


@dataclass(frozen=True)
class Sample:
    task: ClassTask
    truths: Codes
    logits: dict[Stage, Logits]
    costs: dict[Stage, Costs]

    @classmethod
    def of(
        cls,
        records: Sequence[Record],
        stages: Sequence[Stage],
        engine: Engine,
        advance: Callable[[int], None] = lambda _: None,
    ) -> "Sample":
        """`advance` is told how many more texts are done."""
        logits: dict[Stage, list[Logits]] = {stage: [] for stage in stages}
        costs: dict[Stage, list[Costs]] = {stage: [] for stage in stages}
        for batch in map(engine.read, chunked(records, 256)):
            for stage in stages:
                output = stage.run(batch, engine.dials.fragmenter(budget=stage.budget))
                logits[stage].append(output.logits)
                costs[stage].append(stage.costs(batch, output))
            advance(len(batch))
        return cls(
            engine.task.of_classes,
            engine.task.codes([each.label for each in records]),
            {stage: np.concatenate(own) for stage, own in logits.items()},
            {stage: np.concatenate(own) for stage, own in costs.items()},
        )

    def take(self, rows: Sequence[int]) -> "Sample":
        """Give the sample of some of these texts."""
        places = np.array(rows, np.int64)
        logits = {stage: each[places] for stage, each in self.logits.items()}
        costs = {stage: each[places] for stage, each in self.costs.items()}
        return Sample(self.task, self.truths[places], logits, costs)

    def answered_by(self, policy: Policy) -> Logits:
        """The logits with which a cascade would answer each text."""
        logits = [self.logits[step.stage] for step in policy]
        found = weighted_sum(policy[-1].weights, logits)
        for step in reversed(policy[:-1]):
            own = weighted_sum(step.weights, logits[: len(step.weights)])
            found = np.where(leads(own, self.task.cuts)[:, None] >= step.threshold, own, found)
        return np.asarray(found)

    def answers_of(self, policy: Policy) -> Codes:
        return self.task.answers(self.answered_by(policy))
