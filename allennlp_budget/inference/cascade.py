"""Each stage answers the texts that it is sure of, and passes on the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from allennlp_budget.core.batch import Batch
from allennlp_budget.core.depth import States
from allennlp_budget.core.dials import Dials
from allennlp_budget.inference.deciding import evidence, unsure_rows
from allennlp_budget.inference.stages.stage import Stage
from allennlp_budget.schema.prediction import Prediction, predictions_of
from allennlp_budget.schema.settings import AUTO, Settings
from allennlp_budget.schema.tasks.output_fields import OutputFields
from allennlp_budget.schema.tasks.task import Logits, Task


@dataclass(frozen=True)
class Step:
    stage: Stage
    weights: Sequence[float] = (1.0,)
    """Of each stage's logits, up to this one's. Their weighted sum is its evidence."""
    threshold: float = 0.0
    """It answers if the evidence puts the best label at least this far ahead of the next."""


Policy = Sequence[Step]
"""The last step answers all that are left. A fixed budget is a policy of one step."""


class Cascade:
    """A policy, with the other dials turned to `settings`."""

    def __init__(self, policy: Policy, task: Task, dials: Dials, settings: Settings) -> None:
        self._task, self._names_stage = task, settings.budget == AUTO
        self._steps = [(step, dials.fragmenter(settings, step.stage.budget)) for step in policy]

    def run(
        self,
        batch: Batch,
        with_spans: bool,
        earlier: Sequence[Logits] = (),
        states: States | None = None,
    ) -> list[Prediction]:
        """`earlier` has the logits of each step that these examples have been through, and
        `states` is where the last of them stopped, if this one goes on from there."""
        step, fragmenter = self._steps[len(earlier)]
        stage = step.stage
        output = stage.resume(batch, fragmenter, states) if states else stage.run(batch, fragmenter)
        logits, fragments = [*earlier, output.logits], output.fragments
        total, read, spans = evidence(step.weights, logits), None, None
        if fragments is not None:
            read = batch.per_example(fragments.kept.lengths)
        if with_spans:
            spans = [[] for _ in batch.texts] if fragments is None else fragments.spans()
        predictions = predictions_of(
            OutputFields(self._task, total),
            read,
            batch.per_example(batch.word_ids.lengths),
            spans,
            stage.name if self._names_stage else None,
        )
        if len(logits) < len(self._steps) and (unsure := unsure_rows(total, step.threshold)):
            rows, states = np.array(unsure), None
            if output.states and self._steps[len(logits)][0].stage.continues(stage):
                states = output.states.take(unsure)
            later = self.run(batch.take(rows), with_spans, [each[rows] for each in logits], states)
            for row, prediction in zip(unsure, later, strict=True):
                predictions[row] = prediction
        return predictions
