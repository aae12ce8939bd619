from collections.abc import Sequence

import torch
from allennlp.common import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.predictors import Predictor
from more_itertools import chunked

from allennlp_budget.collector import collector_paused
from allennlp_budget.dataset_readers.fields import SINGLE, label_in, record_in, words_in
from allennlp_budget.errors import InputError
from allennlp_budget.files.records import (
    SETTINGS,
    located,
    pair_of,
    parse_record,
    phrases_of,
    text_of,
)
from allennlp_budget.models.budgeted import BudgetedModel
from allennlp_budget.selection.cut import spans
from allennlp_budget.selection.lexicon import WordIds
from allennlp_budget.selection.reading import Reading, fragments_of
from allennlp_budget.text.units import UnitNumbers, unit_numbers
from allennlp_budget.text.words import Offsets

Sides = list[tuple[Offsets, WordIds, UnitNumbers | None]]
"""One text, or the two of a pair."""


@Predictor.register("budget")
class BudgetPredictor(Predictor):
    """From raw text to label, reading only the words that the budget allows.

    Registered as a `Predictor` with name "budget". It builds no `Instance`: a dropped word costs
    one look-up. `budget`, `max_words`, `vocab_size` and `selector` replace the model's values,
    and an input line's own values replace these.
    """

    _model: BudgetedModel

    def __init__(
        self,
        model: Model,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        budget: float | None = None,
        max_words: int | None = None,
        selector: str | None = None,
        vocab_size: int | None = None,
    ) -> None:
        if not isinstance(model, BudgetedModel):
            raise InputError(f"this predictor needs a budgeted model, not {type(model).__name__}")
        super().__init__(model, dataset_reader, frozen)
        self._settings = dict(zip(SETTINGS, (budget, max_words, vocab_size, selector), strict=True))
        self._reading = model.reading(**self._settings)
        is_single = model.sides == SINGLE
        self._span_keys = ["spans"] if is_single else [f"{side}_spans" for side in model.sides]
        self._lines_loaded = 0

    def load_line(self, line: str) -> JsonDict:
        # AllenNLP skips blank lines unseen, so this count can fall behind the file's.
        self._lines_loaded += 1
        with located(f"input {self._lines_loaded}"):
            record = parse_record(line)
            self.check(record)
        return record

    def predict_json(self, inputs: JsonDict) -> JsonDict:
        return self.predict_batch_json([inputs])[0]

    def predict_batch_json(self, inputs: list[JsonDict]) -> list[JsonDict]:
        with collector_paused():
            readings = [self._reading_of(line) for line in inputs]
            results = self._predict(list(zip(self._sides_of(inputs), readings, strict=True)))
        return [self._id_of(line) | result for line, result in zip(inputs, results, strict=True)]

    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        return self.predict_batch_json([_record_of(instance) for instance in instances])

    def check(self, line: JsonDict) -> None:
        self._texts_of(line)
        self._reading_of(line)
        if self._model.cutting.unit == "phrase":
            phrases_of(line)

    def _reading_of(self, line: JsonDict) -> Reading:
        given = {key: line[key] for key in SETTINGS if line.get(key) is not None}
        return self._model.reading(**self._settings | given) if given else self._reading

    def _texts_of(self, line: JsonDict) -> Sequence[str]:
        return [text_of(line)] if self._model.sides == SINGLE else pair_of(line)

    def _sides_of(self, lines: Sequence[JsonDict]) -> list[Sides]:
        texts = [text for line in lines for text in self._texts_of(line)]
        unit, width = self._model.cutting.unit, len(self._model.sides)
        sides: Sides = []
        for row, (words, word_ids) in enumerate(self._model.lexicon.read(texts)):
            phrases = phrases_of(lines[row // width]) if unit == "phrase" else None
            sides.append((words, word_ids, unit_numbers(unit, texts[row], words, phrases)))
        return list(chunked(sides, width))

    def _predict(self, requests: Sequence[tuple[Sides, Reading]]) -> list[JsonDict]:
        if not requests:
            return []
        fragments = fragments_of(
            [(reading, ids, units) for sides, reading in requests for _, ids, units in sides]
        )
        with torch.inference_mode():
            logits = self._model.classify_fragments([ids for _, ids in fragments])
            outputs = self._model.task.answers(logits)
        positions = (kept for kept, _ in fragments)
        for (sides, _), output in zip(requests, outputs, strict=True):
            output["words_read"] = output["words_total"] = 0
            for key, (words, _, _), kept in zip(self._span_keys, sides, positions, strict=False):
                output["words_read"] += len(kept)
                output["words_total"] += len(words)
                output[key] = spans(words, kept)
        return outputs

    @staticmethod
    def _id_of(line: JsonDict) -> JsonDict:
        return {"id": line["id"]} if "id" in line else {}


def _record_of(instance: Instance) -> JsonDict:
    """The line behind an instance. Other packages' readers keep only its words and label."""
    record = record_in(instance)
    if record is not None:
        return record
    texts = {
        "text" if side in SINGLE else side: " ".join(words)
        for side, words in words_in(instance).items()
    }
    return texts | ({"label": label_in(instance)} if "label" in instance else {})
