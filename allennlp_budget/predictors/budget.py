from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from allennlp.common import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.data.fields import MetadataField
from allennlp.models import Model
from allennlp.predictors import Predictor

from allennlp_budget.errors import InputError, shown
from allennlp_budget.files.records import located, parse_record, text_of
from allennlp_budget.models.budgeted import BudgetedModel
from allennlp_budget.selection.budget import Budget
from allennlp_budget.selection.cut import Scores, cut, spans
from allennlp_budget.selection.lexicon import WordIds
from allennlp_budget.text.words import Words, split_words


@dataclass(frozen=True)
class ScoredText:
    words: Words
    word_ids: WordIds
    scores: Scores


@Predictor.register("budget")
class BudgetPredictor(Predictor):
    """From raw text to label, reading only the words that the budget allows.

    Registered as a `Predictor` with name "budget". It builds no `Instance`: a dropped word costs
    one look-up. `budget`, `max_words` and `selector` replace the model's values, and an input
    line's own values replace these.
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
    ) -> None:
        if not isinstance(model, BudgetedModel):
            raise InputError(f"this predictor needs a budgeted model, not {type(model).__name__}")
        super().__init__(model, dataset_reader, frozen)
        self._budget = Budget(
            _first(budget, model.budget.fraction), _first(max_words, model.budget.max_words)
        )
        self._selector = _first(selector, model.selector_name)
        model.selector_named(self._selector)
        self._lines_loaded = 0

    def load_line(self, line: str) -> JsonDict:
        # AllenNLP skips blank lines unseen, so this count can fall behind the file's.
        self._lines_loaded += 1
        with located(f"input {self._lines_loaded}"):
            record = parse_record(line)
            self._check(record)
        return record

    def predict_json(self, inputs: JsonDict) -> JsonDict:
        return self.predict_batch_json([inputs])[0]

    def predict_batch_json(self, inputs: list[JsonDict]) -> list[JsonDict]:
        results = self._predict([(self._scored(line), self._budget_of(line)) for line in inputs])
        return [self._id_of(line) | result for line, result in zip(inputs, results, strict=True)]

    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        return self.predict_batch_json([_record_of(instance) for instance in instances])

    def _check(self, line: JsonDict) -> None:
        text_of(line)
        self._budget_of(line)
        self._model.selector_named(_first(line.get("selector"), self._selector))

    def _budget_of(self, line: JsonDict) -> Budget:
        fraction, max_words = line.get("budget"), line.get("max_words")
        if fraction is None and max_words is None:
            return self._budget
        return Budget(
            _first(fraction, self._budget.fraction), _first(max_words, self._budget.max_words)
        )

    def _scored(self, line: JsonDict) -> ScoredText:
        if line.get("vocab_size") is not None:
            raise InputError(f"this model has no vocab_size to set to {shown(line['vocab_size'])}")
        selector = self._model.selector_named(_first(line.get("selector"), self._selector))
        words = split_words(text_of(line))
        word_ids = self._model.lexicon.look_up(words.forms)
        return ScoredText(words, word_ids, selector.score(word_ids))

    def _predict(self, requests: Sequence[tuple[ScoredText, Budget]]) -> list[JsonDict]:
        if not requests:
            return []
        cuts = [(text, cut(text.scores, budget)) for text, budget in requests]
        with torch.inference_mode():
            logits = self._model.classify_fragments([text.word_ids[kept] for text, kept in cuts])
        labels = self._model.labels
        return [
            {
                "label": labels[probs.index(max(probs))],
                "probs": dict(zip(labels, probs, strict=True)),
                "words_read": len(kept),
                "words_total": len(text.words),
                "spans": spans(text.words, kept),
            }
            for (text, kept), probs in zip(cuts, logits.softmax(1).tolist(), strict=True)
        ]

    @staticmethod
    def _id_of(line: JsonDict) -> JsonDict:
        return {"id": line["id"]} if "id" in line else {}


def _first(value: Any, fallback: Any) -> Any:
    return fallback if value is None else value


def _record_of(instance: Instance) -> JsonDict:
    """The line behind an instance. Other packages' readers keep only its words and label."""
    record = instance.fields.get("record")
    if isinstance(record, MetadataField):
        return dict(record)
    fields = instance.human_readable_dict()
    return {"text": " ".join(fields["tokens"]), "label": fields.get("label")}
