from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Optional

import msgspec
import numpy as np
import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.modules import TokenEmbedder
from allennlp.nn.util import get_token_ids_from_text_field_tensors
from more_itertools import chunked
from numpy.typing import NDArray
from torch import Tensor

from allennlp_budget.components.models.analysis import Analysis
from allennlp_budget.components.models.dial_metrics import DialMetrics, Point
from allennlp_budget.components.models.frozen_encoder import FrozenEncoder
from allennlp_budget.components.models.join import Join
from allennlp_budget.fitting.linear_stage import NgramSvm
from allennlp_budget.components.models.selector_set import SelectorSet
from allennlp_budget.components.models.torch_network import TorchNetwork
from allennlp_budget.components.models.torch_transformer import TorchTransformer
from allennlp_budget.components.readers.fields import field_names
from allennlp_budget.components.readers.header import (
    check_format,
    entries_in,
    header_in,
    stamp,
    task_in,
)
from allennlp_budget.components.readers.hidden_rows import find_hidden_words
from allennlp_budget.components.readers.units import batch_of_words
from allennlp_budget.components.selectors.phase import GatedClassifier
from allennlp_budget.components.selectors.selector import Selector
from allennlp_budget.components.selectors.stored_array import StoredArray
from allennlp_budget.core.batch import Batch, Fragments
from allennlp_budget.core.budget import DEFAULT_BUDGETS, DEFAULT_MAX_WORDS, Budget
from allennlp_budget.core.cut import PER_TEXT
from allennlp_budget.core.cutting import Cutting
from allennlp_budget.core.dials import WORDS, Dials
from allennlp_budget.core.fingerprints import SeenTexts, fingerprint
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.parts import Encoder, Joined
from allennlp_budget.core.lexicon import Lexicon, WordIds
from allennlp_budget.core.pieces import Pieces
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.errors import InputError, shown
from allennlp_budget.fitting.census import Census
from allennlp_budget.schema.checks import checked_fractions, checked_size, checked_sizes
from allennlp_budget.schema.cross_validation_format import StoredCrossValidation
from allennlp_budget.schema.formats import ColumnNames, conforming
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row


class BudgetedModel(GatedClassifier):
    """A classifier that serves every budget with one set of weights, and its selectors.

    `WordModel` and `PieceModel` supply the classifier, which knows nothing of selectors.

    In training, an instance is read as it comes, up to `max_words`: the dataset reader has made
    the fragments. In evaluation an instance is a whole text, and is cut here at each of `budgets`.

    # Parameters

    selectors : `dict[str, Selector]`, optional
        Unless one is named "words", a "linear" selector is added under that name.
    selector : `str`, optional
        The name of the one to use. The default is the only one given, or else "words".
    budget : `float`, optional (default = `1.0`)
        The fraction of each text to read.
    max_words : `int`, optional (default = `2000`)
        The most words to read of any text.
    budgets : `list[float]`, optional (default = `[0.1, 0.2, ..., 1.0]`)
        Where validation, evaluation and the sweep measure accuracy, besides at `budget`.
    analyse : `bool`, optional (default = `False`)
        Also measure, at each budget, the share of the words that is read, and the cosine distance
        between the fragment's representation and the whole text's.
    cut : `str`, optional (default = `"per_text"`)
        "per_text" gives each text its budget. "threshold" has one score for all texts, which
        meets the budget on average. "positive" keeps the words scored above 0, up to the budget.
    unit : `str`, optional (default = `"word"`)
        "word", "phrase" or "sentence": what is kept or dropped as a whole.
    unit_rule : `str`, optional (default = `"within_budget"`)
        "within_budget", or the paper's "any_word", which keeps each unit that has a chosen word.
    vocab_size : `int`, optional
        How many words to know. Any other has the zero vector, and is selected last. A transformer
        counts pieces instead, and splits a word into those that it knows.
    vocab_ranking : `str`, optional
        The name of the ranking that says which. The default is the embedder's, else each word's
        worth to the selector "words", else frequency.
    vocab_sizes : `list[int]`, optional
        Where validation and evaluation measure the accuracy-vocabulary curve.
    linear_stage : `NgramSvm`, optional
        The n-gram model with which `budget="auto"` answers the easy texts.
    join : `Join`, optional
        With it, the linear stage and any frozen encoder have a say at every budget.
    frozen_encoder : `FrozenEncoder`, optional
        A transformer beside a network that reads words. It needs `join`.
    columns : `dict`, optional
        `texts` and `labels`: the columns that the commands should take from a file that has them.
    """

    default_predictor = "budget"
    reads_pairs = False
    mean_weight = 1.0
    """Of the training texts."""
    pieces: Pieces | None = None

    def __init__(
        self,
        vocab: Vocabulary,
        embedder: Optional[TokenEmbedder] = None,
        selectors: Optional[dict[str, Selector]] = None,
        selector: Optional[str] = None,
        # AllenNLP would coerce a `float` or an `int` before we could check it: `true` to 1.0.
        budget: Any = 1.0,
        max_words: Any = DEFAULT_MAX_WORDS,
        budgets: Any = DEFAULT_BUDGETS,
        analyse: bool = False,
        cut: str = "per_text",
        unit: str = "word",
        unit_rule: str = "within_budget",
        vocab_size: Any = None,
        vocab_ranking: Optional[str] = None,
        vocab_sizes: Any = (),
        linear_stage: Optional[NgramSvm] = None,
        join: Optional[Join] = None,
        frozen_encoder: Optional[FrozenEncoder] = None,
        columns: Optional[dict[str, list[str]]] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.columns = conforming(columns or {}, ColumnNames, '"model.columns"')
        stamp(vocab)
        self.task = task_in(vocab, self.reads_pairs)
        self.sides = field_names(self.task.pairs)
        find_hidden_words(vocab)
        self.lexicon = _lexicon_of(vocab)
        self.embedder = embedder
        self.selectors = SelectorSet(selectors or {}, vocab, embedder)
        usual = next(iter(selectors)) if selectors and len(selectors) == 1 else WORDS
        self.selector_name = usual if selector is None else selector
        self.budget = Budget(budget, max_words)
        self.budgets = checked_fractions([*checked_fractions(budgets), budget])
        self.cutting = Cutting(cut, unit, unit_rule)
        self.vocab_size = None if vocab_size is None else checked_size(vocab_size)
        self._vocab_ranking = vocab_ranking
        has_use = self.task.has_classes and not self.task.pairs
        self.linear_stage = linear_stage if has_use else None
        if self.selector_name in self.selectors.follow_linear_stage(self.linear_stage):
            self.selector_name = WORDS
        self.join = None if self.linear_stage is None else join
        if frozen_encoder is not None and (self.join is None or embedder is None):
            raise ConfigurationError(
                'a frozen encoder needs classes, single texts, and a model with an "embedder", a '
                '"linear_stage" and a "join"'
            )
        self.frozen_encoder = frozen_encoder
        self.usual_share = StoredArray(np.zeros(0), optional=True)
        self.word_shares = StoredArray(np.zeros(0, np.float32), optional=True)
        self.seen = StoredArray(np.zeros(0, np.int32), optional=True)
        self.fold_figures = StoredArray(np.zeros(0, np.uint8), optional=True)
        self.frontier = StoredArray(np.zeros(0, np.uint8), optional=True)
        self.light_frontier = StoredArray(np.zeros(0, np.uint8), optional=True)
        """That of its parts without the frozen encoder."""
        own_dials = self.budget.fraction, self.vocab_size
        self._metrics = DialMetrics(own_dials, self.budgets, checked_sizes(vocab_sizes))
        self._analysis = Analysis() if analyse else None
        self._vocabulary: VocabularyOrder | None = None
        self.dials().fragmenter()  # Checks the names of the selector and the ranking.

    def take_census(self, census: Census) -> None:
        """Note which texts training has, and how many of a new text's words should be known."""
        self.seen.array = census.seen_texts().steps
        if self.task.has_classes:
            self.word_shares.array = census.word_shares(entries_in(self.vocab, "tokens"))
            self.usual_share.array = self.word_shares.array.sum(dtype=np.float64, keepdims=True)

    def seen_texts(self) -> SeenTexts | None:
        """Give its record of the training texts, which format versions 1 and 2 lack."""
        return SeenTexts(self.seen.array) if len(self.seen.array) else None

    def take_cross_validation(self, figures: StoredCrossValidation | None) -> None:
        data = b"" if figures is None else msgspec.json.encode(figures)
        self.fold_figures.array = np.array(list(data), np.uint8)

    def cross_validation(self) -> StoredCrossValidation | None:
        """Give the figures of the folds that fitted its linear stage, if no text validated it."""
        data = self.fold_figures.array.tobytes()
        return msgspec.json.decode(data, type=StoredCrossValidation) if data else None

    def vocabulary(self) -> VocabularyOrder:
        """The order in which `vocab_size` keeps words. A learning embedder keeps changing it."""
        if self._vocabulary is None or self.training:
            self._vocabulary = self.selectors.vocabulary_order(self._vocab_ranking)
        return self._vocabulary

    def dials(self) -> Dials:
        selectors = {name: self.selectors.named(name) for name in self.selectors}
        return Dials(
            scorers=selectors,
            quantiles={name: each.quantiles.array for name, each in selectors.items()},
            selector=self.selector_name,
            budget=self.budget,
            cutting=self.cutting,
            vocabulary=self.vocabulary(),
            vocab_size=self.vocab_size,
            unknown_row=self.lexicon.unknown_row,
            pieces=self.pieces,
            usual_share=next(iter(self.usual_share.array.tolist()), None),
            word_shares=self.word_shares.array if len(self.word_shares.array) else None,
        )

    def joined(self) -> Joined:
        """All that answers for a fragment."""
        network = TorchNetwork(self.classify_cut)
        linear = None if self.linear_stage is None else self.linear_stage.portable()
        if self.join is None:
            return Joined(network, linear)
        light, weights = self.join.light_weights.array.tolist(), self.join.weights.array.tolist()
        if (frozen := self.frozen_encoder) is None or not weights:
            return Joined(network, linear, light)
        encoder = Encoder(TorchTransformer(frozen), frozen.pieces)
        return Joined(network, linear, light, encoder, weights)

    def word_ids_of(self, texts: Mapping[str, TextFieldTensors]) -> list[Tensor]:
        if set(texts) != set(self.sides):
            raise InputError(
                f"this model reads {shown(self.sides)}, but the data has {shown(sorted(texts))}"
            )
        return [get_token_ids_from_text_field_tensors(texts[side]) for side in self.sides]

    def embed(self, word_ids: Tensor) -> Tensor:
        raise ConfigurationError('this model has no word vectors; give the selector an "embedder"')

    def without_epochs(self) -> None:
        """From here on, only the selectors may learn by gradient descent."""
        for part in self._classifier_parts():
            part.requires_grad_(False)

    def _classifier_parts(self) -> set[torch.nn.Module]:
        return set(self.children()) - {self.selectors}

    def warming_up(self) -> AbstractContextManager[object]:
        """Around the warm start."""
        return nullcontext()

    def classify_cut(self, fragments: Fragments) -> Tensor:
        raise NotImplementedError

    def represent_cut(self, fragments: Fragments) -> Tensor:
        """The vectors from which the last linear layer makes the logits."""
        raise NotImplementedError

    def loss(self, logits: Tensor, label: Tensor, weight: Tensor | None = None) -> Tensor:
        return self.task.loss(logits, label, None if weight is None else weight / self.mean_weight)

    def forward(  # type: ignore[override]
        self,
        label: Tensor | None = None,
        record: list[Row] | None = None,
        teacher: Tensor | None = None,
        probs: Tensor | None = None,
        weight: Tensor | None = None,
        **fields: TextFieldTensors,
    ) -> dict[str, Tensor]:
        if not fields and label is None:
            return {}  # This worker's share of the held-out texts has run out.
        texts, own = self._texts(fields), self._metrics.own
        if self.training and label is not None:
            wanted = label if probs is None else probs
            at_own, loss = self._training_outputs(texts, record, wanted, teacher, weight)
            self._metrics.add(self.task, {own: at_own}, label)
            return {"logits": at_own, **self.task.tensors(at_own), "loss": loss}
        batch = self._batch(texts, record)
        logits = {
            (budget, size): self._answer(batch.cut(self._fragmenter_at(budget, size)))
            for budget, size in ([own] if label is None else self._metrics.points())
        }
        if self._analysis is not None:
            self._analyse(self._analysis, batch)
        output = {"logits": logits[own], **self.task.tensors(logits[own])}
        if label is not None:
            output["loss"] = self._measure_new_texts(batch, logits, label)
        return output

    def _measure_new_texts(
        self, batch: Batch, logits: Mapping[Point, Tensor], label: Tensor
    ) -> Tensor:
        """Add the texts that training did not see to the metrics, and give the batch's loss."""
        is_new = np.ones(len(batch), bool)
        if (seen := self.seen_texts()) is not None:
            is_new = ~seen.has(map(fingerprint, chunked(batch.texts, batch.sides)))
        rows = self._tensor(is_new)
        new_logits = {point: each[rows] for point, each in logits.items()}
        loss = self._tensor(np.zeros((), np.float32))
        if is_new.any():
            by_budget = [at for (_, size), at in new_logits.items() if size == self.vocab_size]
            loss = torch.stack([self.loss(at, label[rows]) for at in by_budget]).mean()
            self._metrics.add(self.task, new_logits, label[rows])
        return self._metrics.seen.batch_loss(loss, is_new)

    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        name, logits = self.task.answer_field, output_dict["logits"].detach().float().cpu()
        return output_dict | {name: self.task.column(name, logits.contiguous().numpy())}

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

    # The weights change only by training, loading or extending, and each of those ends here.
    def train(self, mode: bool = True) -> "BudgetedModel":
        self._vocabulary = None
        super().train(mode)
        self.selectors.follow_embedder()
        return self

    def load_state_dict(self, *args: Any, **kwargs: Any) -> Any:
        result = super().load_state_dict(*args, **kwargs)
        if self.frozen_encoder is not None:
            self.frozen_encoder.settle_padding()
        self.train(self.training)
        return result

    def extend_embedder_vocab(self, *args: Any, **kwargs: Any) -> None:
        super().extend_embedder_vocab(*args, **kwargs)
        self.lexicon = _lexicon_of(self.vocab)
        if len(shares := self.word_shares.array):
            self.word_shares.array = np.pad(shares, (0, len(self.lexicon.rows) - len(shares)))
        self.train(self.training)

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        for name, values in self.task.learned().items():
            destination[f"{prefix}task.{name}"] = torch.tensor(values, dtype=torch.float64)

    def _load_from_state_dict(self, state: Any, prefix: str, *args: Any) -> None:
        learned = {name: state.pop(f"{prefix}task.{name}").tolist() for name in self.task.learned()}
        self.task = replace(self.task, **learned)
        super()._load_from_state_dict(state, prefix, *args)

    def _answer(self, fragments: Fragments) -> Tensor:
        if self.join is None or not len(self.join.light_weights.array):
            return self.classify_cut(fragments)
        return self._tensor(self.joined()(fragments))

    def _whole(self) -> Fragmenter:
        """Every word up to `max_words`, whatever the model's cut."""
        return replace(self.dials().fragmenter(budget=1), rule=PER_TEXT)

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(next(self.parameters()).device)

    def _training_outputs(
        self,
        texts: Sequence[WordIds],
        rows: list[Row] | None,
        label: Tensor,
        teacher: Tensor | None,
        weight: Tensor | None,
    ) -> tuple[Tensor, Tensor]:
        """The logits and the loss."""
        raise NotImplementedError

    def batch_of(self, fields: Mapping[str, Any]) -> Batch:
        """A loader's batch of whole texts."""
        sides = {name: fields[name] for name in self.sides}
        return self._batch(self._texts(sides), fields.get("record"))

    def _texts(self, fields: Mapping[str, TextFieldTensors]) -> list[WordIds]:
        sides = [side.cpu().numpy() for side in self.word_ids_of(fields)]
        return [row[row != 0] for example in zip(*sides, strict=True) for row in example]

    def _fragmenter_at(self, budget: float, size: int | None) -> Fragmenter:
        """A size of None is the whole vocabulary, whatever the model's own `vocab_size`."""
        return replace(self.dials(), vocab_size=size).fragmenter(budget=budget)

    def _batch(self, texts: Sequence[WordIds], rows: list[Row] | None) -> Batch:
        unit = self.cutting.unit
        if rows is not None:
            return Batch.of(list(map(Record.of, rows)), self.lexicon, unit, self.task.pairs)
        forms = self.vocab.get_index_to_token_vocabulary("tokens")
        words = [[forms[row] for row in text.tolist()] for text in texts]
        return batch_of_words(words, texts, unit, len(self.sides))

    def _analyse(self, analysis: Analysis, batch: Batch) -> None:
        def read(fragmenter: Fragmenter) -> tuple[list[WordIds], Tensor]:
            fragments = batch.cut(fragmenter)
            return fragments.word_ids.split(), self.represent_cut(fragments)

        _, wholes = read(self._whole())
        by_budget = {
            budget: read(self.dials().fragmenter(budget=budget)) for budget in self.budgets
        }
        analysis.add(batch.word_ids.split(), wholes, by_budget)

    @classmethod
    def _load(
        cls,
        config: Params,
        serialization_dir: str | PathLike[str],
        weights_file: str | PathLike[str] | None = None,
        cuda_device: int = -1,
    ) -> Model:
        check_format(Path(serialization_dir))
        if encoder := config.params["model"].get("frozen_encoder"):
            encoder["from_archive"] = True
        return super()._load(config, serialization_dir, weights_file, cuda_device)


def _lexicon_of(vocab: Vocabulary) -> Lexicon:
    rows = vocab.get_token_to_index_vocabulary("tokens")
    return Lexicon(rows, rows[vocab._oov_token], header_in(vocab).word_rules)
