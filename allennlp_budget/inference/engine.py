"""From records to predictions. An archive and an export differ only in their `Network`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from itertools import repeat
from typing import Any

import numpy as np

from allennlp_budget.collector import collector_paused
from allennlp_budget.core.batch import Batch, Network
from allennlp_budget.core.cut import spans
from allennlp_budget.core.dials import WORDS, Dials
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.scorer import Ranking
from allennlp_budget.errors import InputError, shown
from allennlp_budget.inference.cascade import Cascade, Policy, Step, Verdict
from allennlp_budget.inference.folder import Files
from allennlp_budget.inference.stages.network import NetworkStage
from allennlp_budget.schema.checks import checked_fraction
from allennlp_budget.schema.prediction import Prediction, output_line
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import AUTO, NO_SETTINGS, Settings
from allennlp_budget.schema.tasks import Task

_FIELDS = [each.name for each in fields(Prediction)]


@dataclass
class Engine:
    lexicon: Lexicon
    dials: Dials
    network: Network
    task: Task
    auto: Policy | None = None
    stored: tuple[Row, Files] | None = None
    """An export's manifest and files."""
    batches_at_once: int = field(default=1, init=False)

    def use_threads(self, count: int) -> None:
        self.batches_at_once = self.network.use_threads(count)

    def cascade(self, settings: Settings) -> Cascade:
        """Raises `InputError` for settings that this model lacks."""
        budget = self.dials.budget.fraction if settings.budget is None else settings.budget
        if budget == AUTO and self.auto is None:
            raise InputError(
                'budget "auto" needs a folder from `allennlp-budget export ARCHIVE -o DIR --valid '
                "DATA --max-drop POINTS`"
            )
        if self.auto is None or not isinstance(budget, str):
            policy: Policy = [Step(NetworkStage(self.network, checked_fraction(budget)))]
        elif budget == AUTO:
            policy = self.auto
        else:
            raise InputError(
                f'budget must be "auto", or a number above 0 and at most 1, not {shown(budget)}'
            )
        return Cascade(policy, self.dials, settings)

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

    def predict(
        self, records: Sequence[Record], settings: Settings = NO_SETTINGS, with_spans: bool = True
    ) -> list[Prediction]:
        """A record's own settings beat `settings`, which beat the model's."""
        rows_of: defaultdict[Settings, list[int]] = defaultdict(list)
        for row, record in enumerate(records):
            rows_of[record.settings].append(row)
        predictions: list[Any] = [None] * len(records)
        with collector_paused():
            for own, rows in rows_of.items():
                chosen, batch = own.over(settings), self.read([records[row] for row in rows])
                for verdict in self.cascade(chosen).run(batch):
                    made = self._predictions(verdict, batch, with_spans, chosen.budget == AUTO)
                    for row, each in zip(verdict.rows[verdict.is_sure].tolist(), made, strict=True):
                        predictions[rows[row]] = each
        return predictions

    def output_lines(
        self, records: Sequence[Record], settings: Settings = NO_SETTINGS, with_spans: bool = True
    ) -> list[Row]:
        with collector_paused():
            predictions = self.predict(records, settings, with_spans)
            return list(map(output_line, predictions, (each.id for each in records)))

    def blank(self) -> Record:
        """An example without words."""
        return Record(("", "") if self.task.pairs else ("",))

    def top_words(self, count: int) -> list[str]:
        """The words that are read first."""
        scorers = (self.dials.scorers[name] for name in (self.dials.selector, WORDS))
        table = next(each for each in scorers if isinstance(each, Ranking)).table
        rows = (-table).argsort(kind="stable")[: min(count, np.isfinite(table).sum())]
        forms = {row: form for form, row in self.lexicon.rows.items()}
        return [forms[row] for row in rows.tolist() if row in forms]

    def _predictions(
        self, verdict: Verdict, batch: Batch, with_spans: bool, names_stage: bool
    ) -> list[Prediction]:
        """For the examples that the stage is sure of."""
        sure, (logits, fragments) = verdict.is_sure.nonzero()[0], verdict.output
        read = batch.per_example(fragments.kept.lengths)[sure] if fragments else 0 * sure
        columns = self.task.fields(logits[sure]) | {
            "words_read": read.tolist(),
            "words_total": batch.per_example(batch.word_ids.lengths)[verdict.rows[sure]].tolist(),
            "stage": [verdict.stage.name if names_stage else None] * len(sure),
        }
        if with_spans:
            found = spans(fragments.batch.offsets, fragments.kept) if fragments else None
            keys = ["premise_spans", "hypothesis_spans"] if self.task.pairs else ["spans"]
            for side, key in enumerate(keys):
                places = (len(keys) * sure + side).tolist()
                columns[key] = [found[place] if found else [] for place in places]
        return list(map(Prediction, *(columns.get(name, repeat(None)) for name in _FIELDS)))
