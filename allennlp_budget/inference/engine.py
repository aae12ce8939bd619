"""From records to predictions. A model is plain data, and a network is one optional part of it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from allennlp_budget.collector import collector_paused
from allennlp_budget.core.batch import Batch
from allennlp_budget.core.dials import WORDS, Dials
from allennlp_budget.core.fingerprints import SeenTexts
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.parts import Parts
from allennlp_budget.core.pieces import Pieces
from allennlp_budget.core.scorer import Ranking
from allennlp_budget.errors import InputError, shown
from allennlp_budget.inference.cascade import Cascade, Policy, Rule, together
from allennlp_budget.inference.folder import Files
from allennlp_budget.inference.frontier import Frontier
from allennlp_budget.inference.stages.kinds import stages_at
from allennlp_budget.schema.checks import checked_fraction
from allennlp_budget.schema.cross_validation_format import StoredCrossValidation
from allennlp_budget.schema.formats import NO_NAMES, ColumnNames
from allennlp_budget.schema.frontier_format import StoredFrontier
from allennlp_budget.schema.prediction import Prediction, output_line
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import AUTO, NO_SETTINGS, Settings
from allennlp_budget.schema.tasks import Task

_MOST_CASCADES = 256
_MOST_WITH_PIECES = 16  # Each may hold a tokenizer of its own.


@dataclass
class Engine:
    """A model. An archive and an export differ only in what runs their networks."""

    lexicon: Lexicon
    dials: Dials
    parts: Parts
    task: Task
    weights: Mapping[str, float]
    """The policy of a fixed budget: the weight of each part that has a say there, by its role."""
    policies: StoredFrontier[Any] | None = None
    """Those of "auto", with their bounds."""
    stored: tuple[Row, Files] | None = None
    """An export's manifest and files."""
    batch_characters: int = 2**18
    """Few enough that a list of long texts has a batch for every thread."""
    columns: ColumnNames = NO_NAMES
    seen: SeenTexts | None = None
    """The texts that training saw. Format versions 1 and 2 have no record of them."""
    cross_validation: StoredCrossValidation | None = None
    """Its figures, if training held no text out."""
    batches_at_once: int = field(default=1, init=False)
    _cascades: dict[Settings, Cascade] = field(default_factory=dict, init=False)

    @cached_property
    def frontier(self) -> Frontier | None:
        """Its `policies`, ready to run."""
        return None if self.policies is None else Frontier.over(self.policies, self.parts)

    @property
    def pieces(self) -> Pieces | None:
        """Those of its transformer, frozen or not."""
        return None if self.parts.transformer is None else self.parts.transformer.pieces

    @property
    def is_for_auto(self) -> bool:
        """Whether it was exported with `--max-drop`. Then commands show auto unasked."""
        return self.frontier is not None and self.frontier.stored.max_drop is not None

    def use_threads(self, count: int) -> None:
        self.batches_at_once = self.parts.use_threads(count)

    def cascade(self, settings: Settings) -> Cascade:
        """Raises `InputError` for settings that this model lacks."""
        if (known := self._cascades.get(settings)) is not None:
            return known
        policy, rule = self._policy(settings)
        # A server's clients can ask for any number.
        if len(self._cascades) >= (_MOST_WITH_PIECES if self.dials.pieces else _MOST_CASCADES):
            self._cascades.clear()
        made = Cascade(policy, self.task, self.lexicon, self.dials, settings, rule)
        self._cascades[settings] = made
        return made

    def policy_at(self, budget: float) -> Policy:
        """Give the policy of a fixed budget, in which no stage sees more than the fragment."""
        return together(stages_at(budget, self.parts, self.weights), list(self.weights.values()))

    def _policy(self, settings: Settings) -> tuple[Policy, Rule]:
        budget = self.dials.budget.fraction if settings.budget is None else settings.budget
        asked = settings.promise or 'budget "auto"'
        if not self.task.has_classes and (settings.top_k or budget == AUTO):
            raise InputError(f"{'top_k' if settings.top_k else asked} is for labels, not numbers")
        if budget == AUTO and self.frontier is None:
            raise InputError(
                f"{asked} needs a certified model; certify this one with "
                "`allennlp-budget export ARCHIVE -o DIR --valid DATA --max-drop POINTS`"
            )
        if self.frontier is None or not isinstance(budget, str):
            return self.policy_at(checked_fraction(budget)), None
        if budget != AUTO:
            raise InputError(
                f'budget must be "auto", or a number above 0 and at most 1, not {shown(budget)}'
            )
        return self.frontier.for_settings(settings, self.dials, self.task.of_classes)

    def record_of(self, row: Row, settings: Settings = NO_SETTINGS) -> Record:
        """An input line, with all that `predict` would refuse in it refused now."""
        record = Record.to_answer(row, self.task.pairs)
        if record.settings is not NO_SETTINGS:
            self.cascade(record.settings.over(settings))
        if self.dials.cutting.unit == "phrase":
            record.phrase_spans()
        return record

    def read(self, records: Sequence[Record]) -> Batch:
        return Batch.of(records, self.lexicon, self.dials.cutting.unit, self.task.pairs)

    def answer(
        self, texts: Sequence[str], settings: Settings, with_spans: bool
    ) -> list[Prediction]:
        """For texts with no settings or phrases of their own. A pair's two sides come in turn."""
        cascade = self._cascades.get(settings) or self.cascade(settings)
        return cascade.answer(tuple(texts), with_spans) if texts else []

    def predict(
        self, records: Sequence[Record], settings: Settings = NO_SETTINGS, with_spans: bool = True
    ) -> list[Prediction]:
        """A record's own settings beat `settings`, which beat the model's."""
        rows_of: defaultdict[Settings, list[int]] = defaultdict(list)
        with collector_paused():
            if records and all(each.settings is NO_SETTINGS for each in records):
                return self._answer_records(records, settings, with_spans)
            for row, record in enumerate(records):
                rows_of[record.settings].append(row)
            predictions: dict[int, Prediction] = {}
            for own, rows in rows_of.items():
                alike = [records[row] for row in rows]
                answers = self._answer_records(alike, own.over(settings), with_spans)
                predictions.update(zip(rows, answers, strict=True))
            return [predictions[row] for row in range(len(records))]

    def _answer_records(
        self, records: Sequence[Record], settings: Settings, with_spans: bool
    ) -> list[Prediction]:
        cascade = self.cascade(settings)
        texts = tuple([text for record in records for text in record.texts])
        if cascade.whole_texts is not None and len(texts) == len(records):
            return cascade.answer(texts, with_spans)
        return cascade.run(self.read(records), with_spans)

    def output_lines(
        self, records: Sequence[Record], settings: Settings = NO_SETTINGS, with_spans: bool = True
    ) -> list[Row]:
        with collector_paused():
            predictions = self.predict(records, settings, with_spans)
            return list(map(output_line, predictions, [each.id for each in records]))

    def blank(self) -> Record:
        """An example without words."""
        return Record(("", "") if self.task.pairs else ("",))

    def top_words(self, count: int) -> list[str]:
        """The readable words that are read first."""
        scorers = (self.dials.scorers[name] for name in (self.dials.selector, WORDS))
        table = next(each for each in scorers if isinstance(each, Ranking)).table
        rows = (-table).argsort(kind="stable")[: np.isfinite(table).sum()]
        forms = self.lexicon.readable_words()
        return [forms[row] for row in rows.tolist() if row in forms][:count]
