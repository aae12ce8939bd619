"""Each stage answers the texts that it is sure of, and passes on the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from allennlp_budget.core.batch import Batch, Fragments
from allennlp_budget.core.choosing import spans
from allennlp_budget.core.dials import Dials
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.tables.network import TableNetwork
from allennlp_budget.inference.abstention import Levels, levels_of
from allennlp_budget.inference.catching import Catching
from allennlp_budget.inference.deciding import unsure_rows, weighted_sum
from allennlp_budget.inference.explaining import strongest
from allennlp_budget.inference.marking import as_html
from allennlp_budget.inference.stages.linear import LinearStage
from allennlp_budget.inference.stages.network import NetworkStage
from allennlp_budget.inference.stages.stage import Stage
from allennlp_budget.inference.whole_texts import IS_COMPILED, WholeTexts
from allennlp_budget.schema.prediction import Prediction, logits_behind, mark_unread, predictions_of
from allennlp_budget.schema.records import Spans
from allennlp_budget.schema.settings import AUTO, Settings
from allennlp_budget.schema.tasks.output_fields import OutputFields
from allennlp_budget.schema.tasks.task import Logits, Task


@dataclass(frozen=True)
class Step:
    stage: Stage
    weights: Sequence[float] = (1.0,)
    """Of each stage's logits, up to this one's. It decides on their weighted sum."""
    threshold: float = 0.0
    """It answers if that gives a text at least this lead."""


Policy = Sequence[Step]
"""The last step answers all that are left. At a fixed budget it is the only one that answers."""

Rule = Levels | Catching | None
"""The least level at which each label is given at all, or the labels that are to be caught."""

NEVER = 1e9
"""A threshold that no lead reaches."""


def together(stages: Sequence[Stage], weights: Sequence[float]) -> Policy:
    """Give the policy in which every stage reads every text, and their weighted sum answers."""
    steps = [Step(stage, weights[: at + 1], NEVER) for at, stage in enumerate(stages)]
    return [*steps[:-1], Step(stages[-1], weights)]


class Cascade:
    """A policy, with the other dials turned to `settings`."""

    def __init__(
        self,
        policy: Policy,
        task: Task,
        lexicon: Lexicon,
        dials: Dials,
        settings: Settings,
        rule: Rule = None,
    ) -> None:
        self.policy, self._task, self._lexicon, self._settings = policy, task, lexicon, settings
        self.least_levels = None if isinstance(rule, Catching) else rule
        self.catching = rule if isinstance(rule, Catching) else None
        self._names_stage = settings.budget == AUTO
        self._unit = dials.cutting.unit
        self._cuts = task.of_classes.cuts if task.has_classes else None
        budgets = {step.stage.budget for step in policy}
        fragmenters = {budget: dials.fragmenter(settings, budget) for budget in budgets}
        self._steps = [(step, fragmenters[step.stage.budget]) for step in policy]

    @cached_property
    def whole_texts(self) -> WholeTexts | None:
        """The same policy as one compiled loop, if it looks every word up and does nothing else."""
        stages = [step.stage for step in self.policy]
        networks = stages[1:] if isinstance(stages[0], LinearStage) else stages
        is_looked_up = len(networks) <= 1 and all(
            isinstance(stage, NetworkStage) and isinstance(stage.network, TableNetwork)
            for stage in networks
        )
        reads_all = all(
            step.stage.budget is None or fragmenter.reads_every_word
            for step, fragmenter in self._steps
        )
        fragmenter = self._steps[-1][1]
        is_plain = fragmenter.vocab_size is None and not self._settings.explain
        if IS_COMPILED and is_looked_up and reads_all and is_plain and self._unit != "phrase":
            return WholeTexts(self.policy, self._task, self._lexicon, fragmenter)
        return None

    def answer(self, texts: tuple[str, ...], with_spans: bool) -> list[Prediction]:
        """Answer for texts that have no phrases of their own. A pair's two sides come in turn."""
        if self.whole_texts is None:
            return self.run(self._read(texts), with_spans)
        logits, words, steps, left = self.whole_texts.run(texts)
        stage = self.policy[-1].stage.name if self._names_stage else None
        spans_of = self._spans_of if with_spans else None
        favoured = self.catching and self.catching.favoured(logits)
        top_k = self._settings.top_k
        fields = OutputFields(self._task, logits, texts, self, spans_of, top_k, favoured)
        predictions = predictions_of(fields, words, words, stage)
        if self._names_stage and self.policy[0].stage.budget is None:
            mark_unread(predictions, steps, self.policy[0].stage.name)
        if self.least_levels is not None:
            self._abstain(predictions, logits, self.least_levels)
        if left:
            others = self.run(self._read([texts[row] for row in left]), with_spans)
            for row, prediction in zip(left, others, strict=True):
                predictions[row] = prediction
        return predictions

    def deciding_logits(self, texts: tuple[str, ...]) -> Logits:
        """Give the logits from which `answer` takes each example's answer."""
        if self.whole_texts is None:
            return np.array(list(map(logits_behind, self.run(self._read(texts), False))))
        logits, _, _, left = self.whole_texts.run(texts)
        if left:
            others = self.run(self._read([texts[row] for row in left]), False)
            logits[left] = list(map(logits_behind, others))
        return np.asarray(logits)

    def favoured(self, logits: Logits) -> Logits:
        """Give the logits whose usual answers are this cascade's, before any abstention."""
        return logits if self.catching is None else self.catching.favoured(logits)

    def as_html(self, texts: Sequence[str], prediction: Prediction) -> str:
        return as_html(self._lexicon, texts, prediction)

    def _read(self, texts: Sequence[str]) -> Batch:
        return Batch.read(texts, self._lexicon, self._unit, 1 + self._task.pairs)

    def _spans_of(self, texts: Sequence[str]) -> list[Spans]:
        return self._read(texts).cut(replace(self._steps[-1][1], pieces=None)).spans()

    def logits(self, batch: Batch) -> Logits:
        """Give the last step's logits for every example, as if no earlier step had answered."""
        logits = [step.stage.run(batch, fragmenter).logits for step, fragmenter in self._steps]
        return np.asarray(weighted_sum(self.policy[-1].weights, logits))

    def run(
        self,
        batch: Batch,
        with_spans: bool,
        earlier: Sequence[Logits] = (),
        fragments: Fragments | None = None,
    ) -> list[Prediction]:
        """Answer for examples that have the `earlier` steps' logits, and were read as `fragments`.

        At a fixed budget, a prediction shows the fragment that the first stage read.
        """
        step, fragmenter = self._steps[len(earlier)]
        stage = step.stage
        output = stage.run(batch, fragmenter)
        logits = [*earlier, output.logits]
        if fragments is None or self._names_stage:
            fragments = output.fragments
        is_last = len(logits) == len(self._steps)
        if step.threshold >= NEVER and not is_last:
            return self.run(batch, with_spans, logits, fragments)
        total = weighted_sum(step.weights, logits)
        spans_of = _spans_in(fragments) if with_spans else None
        favoured, top_k = self.favoured(total), self._settings.top_k
        fields = OutputFields(self._task, total, batch.texts, self, spans_of, top_k, favoured)
        predictions = predictions_of(
            fields,
            batch.per_example(batch.word_ids.lengths),
            None if fragments is None else batch.per_example(fragments.kept.lengths),
            stage.name if self._names_stage else None,
        )
        unsure = [] if is_last else unsure_rows(total, step.threshold, self._cuts)
        if unsure:
            rows = np.array(unsure)
            later = self.run(batch.take(rows), with_spans, [each[rows] for each in logits])
            for row, prediction in zip(unsure, later, strict=True):
                predictions[row] = prediction
        has_more = self.least_levels is not None or self._settings.explain
        if has_more and len(unsure) < len(batch):
            rows = np.delete(np.arange(len(batch)), unsure)
            answers = [predictions[row] for row in rows]
            if self.least_levels is not None:
                self._abstain(answers, total[rows], self.least_levels)
            if self._settings.explain:
                self._explain(answers, step, batch.take(rows), favoured[rows])
        return predictions

    def _explain(self, answers: list[Prediction], step: Step, batch: Batch, total: Logits) -> None:
        directions = self._task.directions(total)
        weights = sum(
            weight * own.stage.word_weights(batch, fragmenter, directions, self._lexicon)
            for weight, (own, fragmenter) in zip(step.weights, self._steps, strict=False)
        )
        found = iter(strongest(batch, np.asarray(weights)))
        for answer in answers:
            if batch.sides == 1:
                answer.evidence = next(found)
            else:
                answer.premise_evidence, answer.hypothesis_evidence = next(found), next(found)

    def _abstain(self, answers: list[Prediction], total: Logits, least_levels: Levels) -> None:
        claims = self._task.of_classes.claims(total)
        is_unsure = levels_of(claims) < least_levels[claims.places]
        for row, place in zip(claims.rows[is_unsure], claims.places[is_unsure], strict=True):
            answer, name = answers[row], self._task.names[place]
            answer.label = None
            answer.labels = answer.labels and [each for each in answer.labels if each != name]


def _spans_in(fragments: Fragments | None) -> Callable[[Sequence[str]], list[Spans]]:
    """Give the function that finds them, which keeps no more of the batch than it needs."""
    if fragments is None:
        return lambda texts: [[] for _ in texts]
    offsets, kept = fragments.batch.offsets.values, fragments.kept
    offsets = offsets.copy()  # As it is, it has room for a word at each character.
    return lambda _: spans(offsets, kept.values, kept.lengths)
