"""The AllenNLP model that trains a network, and measures the whole model around it."""

import sys
from collections.abc import Mapping, MutableMapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Optional, cast

import numpy as np
import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.nn.util import get_token_ids_from_text_field_tensors
from more_itertools import chunked
from numpy.typing import NDArray
from torch import Tensor

from allennlp_budget.components.models.analysis import Analysis
from allennlp_budget.components.models.dial_metrics import DialMetrics, Point
from allennlp_budget.components.models.fitted_data import (
    FITTED,
    load_data,
    unfitted_data,
    with_more_words,
)
from allennlp_budget.components.models.settings import DialSettings, EvaluationSettings
from allennlp_budget.components.models.upgrades import Arrays, take_old_arrays, upgraded_data
from allennlp_budget.components.modules.losses import objective_of
from allennlp_budget.components.readers.fields import field_names
from allennlp_budget.components.readers.header import check_format, stamp, task_in
from allennlp_budget.components.readers.hidden_rows import find_hidden_words
from allennlp_budget.components.readers.units import batch_of_words
from allennlp_budget.components.selectors.linear import LinearSelector
from allennlp_budget.components.selectors.phase import GatedClassifier
from allennlp_budget.components.selectors.selector import RankingSelector, Selector
from allennlp_budget.core.batch import Batch, Fragments
from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cut import PER_TEXT
from allennlp_budget.core.dials import WORDS, Dials
from allennlp_budget.core.fingerprints import fingerprint
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.lexicon import WordIds
from allennlp_budget.core.parts import Parts
from allennlp_budget.core.scorer import Ranking, Scorer
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.errors import InputError, shown
from allennlp_budget.fitting.linear_stage import LinearSettings
from allennlp_budget.fitting.policies import Join
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.checks import checked_fractions, checked_sizes
from allennlp_budget.schema.formats import ColumnNames, conforming
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import Settings
from allennlp_budget.schema.tasks import Task

# Torch takes one batch at a time, and a large one regroups by length into fewer calls.
_BATCH_CHARACTERS = 2**21


class BudgetedModel(GatedClassifier):
    """A network that serves every budget with one set of weights.

    `WordModel` and `PieceModel` supply the network, which knows nothing of selectors. All else that
    training learns is plain `data`, and `engine` puts the two together. A config gives the keys of
    `DialSettings` and `EvaluationSettings` beside the ones below.

    In training, an instance is read as it comes, up to `max_words`: the dataset reader has made
    the fragments. In evaluation an instance is a whole text, and is cut here at each of `budgets`.

    # Parameters

    selectors : `dict[str, Selector]`, optional
        Unless one is named "words", a "linear" selector is added under that name.
    linear_stage : `LinearSettings`, optional
        The n-gram model with which `budget="auto"` answers the easy texts. A model of pairs has
        none, and a regression has one only with `join`.
    join : `Join`, optional
        With it, the linear stage and any frozen encoder have a say at every budget.
    columns : `dict`, optional
        `texts` and `labels`: the columns that the commands should take from a file that has them.
    """

    default_predictor = "budget"
    role: ClassVar[str]
    """That of its network."""
    reads_pairs = False
    mean_weight = 1.0
    """Of the training texts."""

    def __init__(
        self,
        vocab: Vocabulary,
        dials: DialSettings = DialSettings(),  # noqa: B008
        evaluation: EvaluationSettings = EvaluationSettings(),  # noqa: B008
        selectors: Optional[dict[str, Selector]] = None,
        linear_stage: Any = None,
        join: Any = None,
        columns: Optional[dict[str, list[str]]] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        stamp(vocab)
        find_hidden_words(vocab)
        task = task_in(vocab, self.reads_pairs)
        self.sides = field_names(task.pairs)
        self.columns = conforming(columns or {}, ColumnNames, '"model.columns"')
        if task.pairs or not (task.has_classes or join is not None):
            linear_stage = None
        self.linear_stage = _section(linear_stage, LinearSettings, "linear_stage")
        self.join = None if linear_stage is None else _section(join, Join, "join")

        given = selectors or {}
        self._selector_name = dials.selector or (next(iter(given)) if len(given) == 1 else WORDS)
        self._linear_selectors = {name for name in given if given[name].needs_linear_stage}
        if linear_stage is None:
            given = {name: given[name] for name in given if name not in self._linear_selectors}
        self.selectors: Any = torch.nn.ModuleDict({WORDS: LinearSelector()} | given)
        if not isinstance(self.selectors[WORDS], RankingSelector):
            raise ConfigurationError(f'the selector named "{WORDS}" must rank single words')

        self.dial_settings = dials
        self.budget = Budget(dials.budget, dials.max_words)
        self.budgets = checked_fractions([*checked_fractions(evaluation.budgets), dials.budget])
        named = cast(dict[str, Selector], dict(self.selectors.items()))
        self.take_data(unfitted_data(vocab, task, named, self.role))
        own_point = self.budget.fraction, dials.applied_to(self.data.dials).vocab_size
        self._metrics = DialMetrics(own_point, self.budgets, checked_sizes(evaluation.vocab_sizes))
        self._analysis = Analysis() if evaluation.analyse else None

    @classmethod
    def from_params(cls, params: Params, *args: Any, **extras: Any) -> Any:
        """Gather the keys that belong together, so that a config can stay flat."""
        for name, kind in ("dials", DialSettings), ("evaluation", EvaluationSettings):
            keys = [field.name for field in fields(kind) if field.name in params]
            extras[name] = kind(**{key: params.pop(key) for key in keys})
        return super().from_params(params, *args, **extras)

    # The whole model

    def take_data(self, data: Engine, light_data: Engine | None = None) -> None:
        """Take what training has learned so far. `light_data` does without the transformer."""
        self.data = data
        self.light_data = light_data
        self.lexicon = data.lexicon
        self._engine: Engine | None = None

    @property
    def task(self) -> Task:
        return self.data.task

    def engine(self) -> Engine:
        """Give the whole model: its data, its settings and its networks."""
        if self._engine is None:
            self._engine = self.engine_over(self.data)
        return self._engine

    def light_engine(self) -> Engine | None:
        """Give the model that its transformer has taught, if there is one."""
        return None if self.light_data is None else self.engine_over(self.light_data)

    def dials(self) -> Dials:
        return self.engine().dials

    @property
    def selector_name(self) -> str:
        return self.dials().selector

    def engine_over(self, data: Engine) -> Engine:
        """Give the whole model that other data would make with its networks."""
        return replace(
            data,
            dials=self._dials_over(data.dials),
            parts=self._parts_of(data),
            columns=self.columns,
            batch_characters=_BATCH_CHARACTERS,
        )

    def _parts_of(self, data: Engine) -> Parts:
        """Give the data's linear stage with this model's networks."""
        raise NotImplementedError

    def _dials_over(self, fitted: Dials) -> Dials:
        scorers: dict[str, Scorer] = dict(fitted.scorers)
        for name, selector in self.selectors.items():
            if name not in scorers and not selector.needs_linear_stage:
                scorers[name] = selector
        name = self._selector_name
        if name in self._linear_selectors and name not in scorers:
            name = WORDS
        dials = replace(self.dial_settings.applied_to(fitted), scorers=scorers, selector=name)
        if self.dial_settings.vocab_ranking is not None:
            table = ranking_named(self.dial_settings.vocab_ranking, scorers).table
            dials = replace(dials, vocabulary=VocabularyOrder.by(table))
        dials.fragmenter()  # Checks the selector's name.
        return dials

    # What a subclass supplies

    def classify_cut(self, fragments: Fragments) -> Tensor:
        """Give the network's logits."""
        raise NotImplementedError

    def represent_cut(self, fragments: Fragments) -> Tensor:
        """Give the vectors from which the network's last linear layer makes the logits."""
        raise NotImplementedError

    def _training_outputs(
        self,
        texts: Sequence[WordIds],
        rows: list[Row] | None,
        label: Tensor,
        teacher: Tensor | None,
        weight: Tensor | None,
    ) -> tuple[Tensor, Tensor]:
        """Give the network's logits and its loss."""
        raise NotImplementedError

    def warming_up(self) -> AbstractContextManager[object]:
        """Give a context for the warm start."""
        return nullcontext()

    # Training and evaluation

    def word_ids_of(self, texts: Mapping[str, TextFieldTensors]) -> list[Tensor]:
        if set(texts) != set(self.sides):
            raise InputError(
                f"this model reads {shown(self.sides)}, but the data has {shown(sorted(texts))}"
            )
        return [get_token_ids_from_text_field_tensors(texts[side]) for side in self.sides]

    def embed(self, word_ids: Tensor) -> Tensor:
        raise ConfigurationError('this model has no word vectors; give the selector an "embedder"')

    def freeze_network(self) -> None:
        """From here on, only the selectors and a student may learn by gradient descent."""
        for name, part in self.named_children():
            if name not in ("selectors", "student"):
                part.requires_grad_(False)

    def loss(self, logits: Tensor, label: Tensor, weight: Tensor | None = None) -> Tensor:
        weight = None if weight is None else weight / self.mean_weight
        return objective_of(self.task).loss(logits, label, weight)

    def forward(  # type: ignore[override]
        self,
        label: Tensor | None = None,
        record: list[Row] | None = None,
        teacher: Tensor | None = None,
        probs: Tensor | None = None,
        weight: Tensor | None = None,
        **fields: TextFieldTensors,
    ) -> dict[str, Tensor]:
        if not (fields or record):
            return {}  # This worker's share of the held-out texts has run out.
        texts = self._texts(fields) if fields else []
        own = self._metrics.own
        objective = objective_of(self.task)
        if self.training and label is not None:
            wanted = label if probs is None else probs
            at_own, loss = self._training_outputs(texts, record, wanted, teacher, weight)
            self._metrics.add(self.task, {own: at_own}, label)
            return {"logits": at_own, **objective.outputs(at_own), "loss": loss}
        batch = self._batch(texts, record)
        points = [own] if label is None else self._metrics.points()
        logits = {point: self._logits_at(point, batch) for point in points}
        if self._analysis is not None:
            self._analyse(self._analysis, batch)
        output = {"logits": logits[own], **objective.outputs(logits[own])}
        if label is not None:
            output["loss"] = self._measure_new_texts(batch, logits, label)
        return output

    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        name = self.task.answer_field
        logits = output_dict["logits"].detach().float().cpu().contiguous().numpy()
        return output_dict | {name: self.task.column(name, logits)}

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        if reset:  # Only then do all the workers ask at once.
            self._metrics.join_workers()
            self._metrics.seen.check()
            if self._analysis is not None and not self.training:
                self._analysis.join_workers(self.budgets)
        metrics = {self.task.metric: self._metrics.at(self._metrics.own)}
        if not self.training:
            metrics |= self._metrics.curves(self.task, self.dials().full_size)
            metrics |= self._analysis.metrics() if self._analysis else {}
        if reset:
            self._metrics.reset()
            self._analysis = self._analysis and Analysis()
        return metrics

    def _logits_at(self, point: Point, batch: Batch) -> Tensor:
        budget, size = point
        settings = Settings(budget, vocab_size=size or sys.maxsize)
        return self._tensor(self.engine().cascade(settings).logits(batch))

    def _measure_new_texts(
        self, batch: Batch, logits: Mapping[Point, Tensor], label: Tensor
    ) -> Tensor:
        """Add the texts that training did not see to the metrics, and give the batch's loss."""
        is_new = np.ones(len(batch), bool)
        if self.data.seen is not None:
            is_new = ~self.data.seen.has(map(fingerprint, chunked(batch.texts, batch.sides)))
        rows = self._tensor(is_new)
        new_logits = {point: each[rows] for point, each in logits.items()}
        loss = self._tensor(np.zeros((), np.float32))
        if is_new.any():
            by_budget = [at for (_, size), at in new_logits.items() if size == self._metrics.own[1]]
            loss = torch.stack([self.loss(at, label[rows]) for at in by_budget]).mean()
            self._metrics.add(self.task, new_logits, label[rows])
        return self._metrics.seen.batch_loss(loss, is_new)

    def _analyse(self, analysis: Analysis, batch: Batch) -> None:
        def read(fragmenter: Fragmenter) -> tuple[list[WordIds], Tensor]:
            fragments = batch.cut(fragmenter)
            return fragments.word_ids.split(), self.represent_cut(fragments)

        _, wholes = read(self._whole())
        by_budget = {each: read(self.dials().fragmenter(budget=each)) for each in self.budgets}
        analysis.add(batch.word_ids.split(), wholes, by_budget)

    def _whole(self) -> Fragmenter:
        """Give the fragmenter that keeps every word up to `max_words`, whatever the model's cut."""
        return replace(self.dials().fragmenter(budget=1), rule=PER_TEXT)

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(next(self.parameters()).device)

    def _texts(self, fields: Mapping[str, TextFieldTensors]) -> list[WordIds]:
        sides = [side.cpu().numpy() for side in self.word_ids_of(fields)]
        return [row[row != 0] for example in zip(*sides, strict=True) for row in example]

    def _batch(self, texts: Sequence[WordIds], rows: list[Row] | None) -> Batch:
        if rows is not None:
            return self.engine().read(list(map(Record.of, rows)))
        forms = self.vocab.get_index_to_token_vocabulary("tokens")
        words = [[forms[row] for row in text.tolist()] for text in texts]
        return batch_of_words(words, texts, self.dial_settings.unit, len(self.sides))

    # Loading

    def train(self, mode: bool = True) -> "BudgetedModel":
        """The weights change only by training or loading, and each of those ends here."""
        self._engine = None
        return super().train(mode)

    def extend_embedder_vocab(self, *args: Any, **kwargs: Any) -> None:
        super().extend_embedder_vocab(*args, **kwargs)
        light_data = self.light_data and with_more_words(self.light_data, self.vocab)
        self.take_data(with_more_words(self.data, self.vocab), light_data)

    def load_state_dict(self, state_dict: Any, *args: Any, **kwargs: Any) -> Any:
        if f"selectors.{WORDS}.table._extra_state" in state_dict:
            state_dict = dict(state_dict)
            self._take_old_data(take_old_arrays(state_dict), state_dict)
        result = super().load_state_dict(state_dict, *args, **kwargs)
        self.train(self.training)
        return result

    def _take_old_data(self, arrays: Arrays, weights: MutableMapping[str, Tensor]) -> None:
        """Take the data that an archive in format version 1 or 2 had among its `weights`."""
        self.take_data(*upgraded_data(self.data, dict(self.selectors), arrays))

    @classmethod
    def _load(
        cls,
        config: Params,
        serialization_dir: str | PathLike[str],
        weights_file: str | PathLike[str] | None = None,
        cuda_device: int = -1,
    ) -> Model:
        folder = Path(serialization_dir)
        version = check_format(folder)
        if encoder := config.params["model"].get("frozen_encoder"):
            encoder["from_archive"] = True
        # AllenNLP's own way of training fits no data.
        has_data = version >= 3 and config.params.get("type") == "data_aggregation"
        model = super()._load(config, serialization_dir, weights_file, cuda_device)
        assert isinstance(model, BudgetedModel)
        if has_data or (folder / FITTED).exists():
            model.take_data(*load_data(folder))
        model.engine()  # Checks the settings.
        return model


def ranking_named(name: object, scorers: Mapping[str, Scorer]) -> Ranking:
    """Give the ranking that `vocab_ranking` names."""
    rankings = {key: scorer for key, scorer in scorers.items() if isinstance(scorer, Ranking)}
    if not isinstance(name, str) or name not in rankings:
        raise InputError(
            f"vocab_ranking must be one of {shown(sorted(rankings))}, not {shown(name)}"
        )
    return rankings[name]


def _section(given: Any, schema: Any, key: str) -> Any:
    if isinstance(given, Params):
        given = given.as_dict(quiet=True)
    return None if given is None else conforming(given, schema, f'"model.{key}"')
