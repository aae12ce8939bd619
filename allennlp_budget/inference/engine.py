"""From input lines to output lines. An archive and an export differ only in their `Network`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from allennlp_budget.collector import collector_paused
from allennlp_budget.core.batch import Batch, Fragments, Network
from allennlp_budget.core.cut import spans
from allennlp_budget.core.dials import WORDS, Dials
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.scorer import Ranking
from allennlp_budget.errors import InputError, shown
from allennlp_budget.inference.answers import Answers
from allennlp_budget.inference.cascade import AUTO, Cascade
from allennlp_budget.schema.labels import CLASSIFICATION, REGRESSION
from allennlp_budget.schema.records import SETTINGS, Record, pair_of, phrases_of, text_of
from allennlp_budget.schema.rows import PAIR

Request = Fragmenter | tuple[Fragmenter, ...]
"""One reading, or for "auto" one for each stage."""

_SETTINGS = frozenset(SETTINGS)


@dataclass
class Engine:
    lexicon: Lexicon
    dials: Dials
    network: Network
    answers: Answers
    is_pair: bool = False
    cascade: Cascade | None = None
    stored: tuple[dict[str, Any], dict[str, bytes]] | None = None
    """An export's manifest and files."""
    batches_at_once: int = field(default=1, init=False)

    @property
    def task(self) -> str:
        return REGRESSION if self.answers.is_regression else CLASSIFICATION

    def use_threads(self, count: int) -> None:
        self.batches_at_once = self.network.use_threads(count)

    def predict(
        self, lines: Sequence[Record], settings: Record, with_spans: bool = True
    ) -> list[Record]:
        """A line's own settings beat `settings`, which beat the model's."""
        usual = self._request(settings)
        with collector_paused():
            if all(map(_SETTINGS.isdisjoint, lines)):
                outputs = self._answer(lines, usual, with_spans)
            else:
                outputs = self._answer_each_its_way(lines, settings, with_spans)
            return [
                {"id": line["id"]} | output if "id" in line else output
                for line, output in zip(lines, outputs, strict=True)
            ]

    def check(self, line: Record, settings: Record) -> None:
        """Raise `InputError` if `predict` would for this line."""
        (pair_of if self.is_pair else text_of)(line)
        self._request(settings | _own_settings(line))
        if self.dials.cutting.unit == "phrase":
            phrases_of(line)

    def read(self, lines: Sequence[Record]) -> Batch:
        return Batch.of_lines(lines, self.lexicon, self.dials.cutting.unit, self.is_pair)

    def top_words(self, count: int) -> list[str]:
        """The words that are read first."""
        scorers = (self.dials.scorers[name] for name in (self.dials.selector, WORDS))
        table = next(each for each in scorers if isinstance(each, Ranking)).table
        rows = (-table).argsort(kind="stable")[: min(count, np.isfinite(table).sum())]
        forms = {row: form for form, row in self.lexicon.rows.items()}
        return [forms[row] for row in rows.tolist() if row in forms]

    def _request(self, settings: Record) -> Request:
        budget = settings.get("budget")
        if isinstance(budget, str) and budget != AUTO and self.cascade is not None:
            raise InputError(
                f'budget must be "auto", or a number above 0 and at most 1, not {shown(budget)}'
            )
        if not (isinstance(budget, str) and budget == AUTO):
            return self.dials.reading(**settings)
        if self.cascade is None:
            raise InputError(
                'budget "auto" needs a folder from `allennlp-budget export ARCHIVE -o DIR --valid '
                "DATA --max-drop POINTS`"
            )
        stages = self.cascade.stages
        return tuple(self.dials.reading(**settings | {"budget": each.budget}) for each in stages)

    def _answer_each_its_way(
        self, lines: Sequence[Record], settings: Record, with_spans: bool
    ) -> list[Record]:
        rows_of: defaultdict[Request, list[int]] = defaultdict(list)
        for row, line in enumerate(lines):
            rows_of[self._request(settings | _own_settings(line))].append(row)
        outputs: dict[int, Record] = {}
        for request, rows in rows_of.items():
            answered = self._answer([lines[row] for row in rows], request, with_spans)
            outputs.update(zip(rows, answered, strict=True))
        return [outputs[row] for row in range(len(lines))]

    def _answer(self, lines: Sequence[Record], request: Request, with_spans: bool) -> list[Record]:
        if not lines:
            return []
        batch = self.read(lines)
        if isinstance(request, tuple):
            return self._answer_in_stages(batch, request, with_spans)
        fragments = batch.cut(request)
        outputs = self.answers.of(self.network(fragments))
        keys = [f"{side}_spans" for side in PAIR] if self.is_pair else ["spans"]
        read, totals = (
            each.lengths.reshape(-1, len(keys)).sum(1).tolist()
            for each in (fragments.kept, batch.word_ids)
        )
        for output, words_read, words_total in zip(outputs, read, totals, strict=True):
            output["words_read"], output["words_total"] = words_read, words_total
        for row, own in enumerate(_spans_of(fragments) if with_spans else ()):
            outputs[row // len(keys)][keys[row % len(keys)]] = own
        return outputs

    def _answer_in_stages(
        self, batch: Batch, readings: Sequence[Fragmenter], with_spans: bool
    ) -> list[Record]:
        assert self.cascade is not None
        totals = batch.word_ids.lengths.tolist()
        outputs: list[Record] = [{}] * len(totals)
        for verdict in self.cascade.run(batch, readings, self.network):
            sure, fragments, name = (
                verdict.is_sure.nonzero()[0],
                verdict.fragments,
                verdict.stage.name,
            )
            rows, answers = verdict.rows.tolist(), self.answers.of(verdict.logits[sure])
            read = fragments.kept.lengths.tolist() if fragments else [0] * len(rows)
            own_spans = _spans_of(fragments) if fragments and with_spans else None
            for place, output in zip(sure.tolist(), answers, strict=True):
                output["words_read"], output["words_total"] = read[place], totals[rows[place]]
                if with_spans:
                    output["spans"] = own_spans[place] if own_spans else []
                output["stage"] = name
                outputs[rows[place]] = output
        return outputs


def _own_settings(line: Record) -> Record:
    return {key: line[key] for key in SETTINGS if line.get(key) is not None}


def _spans_of(fragments: Fragments) -> list[list[list[int]]]:
    return spans(fragments.batch.offsets, fragments.kept)
