import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Optional

import numpy as np
import torch
from allennlp.common import Lazy, Params
from allennlp.common.checks import ConfigurationError, check_dimensions_match
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TokenEmbedder
from allennlp.nn.util import get_token_ids_from_text_field_tensors
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from allennlp_budget.dataset_readers.fields import SINGLE
from allennlp_budget.dataset_readers.units import units_of_record, units_of_words
from allennlp_budget.errors import InputError, shown
from allennlp_budget.files.records import Record
from allennlp_budget.models.analysis import Analysis, with_representation
from allennlp_budget.models.archive_format import check_format, stamp_format
from allennlp_budget.models.dial_metrics import DialMetrics
from allennlp_budget.models.imitation import Imitation
from allennlp_budget.models.linear_stage import LinearStage
from allennlp_budget.models.selector_set import SelectorSet
from allennlp_budget.models.tasks import Classification, task_of
from allennlp_budget.modules.adversarial import adversarial_shift
from allennlp_budget.modules.fast_reader import FastReader
from allennlp_budget.modules.padding import Grouping, run_by_length
from allennlp_budget.selection.batches import group_by_length
from allennlp_budget.selection.budget import (
    DEFAULT_BUDGETS,
    DEFAULT_MAX_WORDS,
    Budget,
    checked_fractions,
)
from allennlp_budget.selection.cut import PER_TEXT, cut
from allennlp_budget.selection.cutting import Cutting
from allennlp_budget.selection.dials import WORDS, Dials
from allennlp_budget.selection.lexicon import Lexicon, WordIds
from allennlp_budget.selection.packed import Packed
from allennlp_budget.selection.reading import Reading
from allennlp_budget.selection.vocabulary import VocabularyOrder, checked_size, checked_sizes
from allennlp_budget.selectors.selector import Selector
from allennlp_budget.text.units import UnitNumbers


class BudgetedModel(Model):
    """A classifier that serves every budget with one set of weights, and its selectors.

    A subclass supplies `_logits`, which sees fragments and knows nothing of selectors. It maps a
    padded (batch, words, dim) and its mask, for each of `sides`, to (batch, outputs). Each row
    has a word, and padding comes last.

    In training, an instance is read as it comes, up to `max_words`: the dataset reader has made
    the fragments. In evaluation an instance is a whole text, and is cut here at each of `budgets`.

    # Parameters

    embedder : `TokenEmbedder`
        Gives a vector for each id in the "tokens" namespace, whatever the words around it.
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
        How many words to know. Any other has the zero vector, and is selected last.
    vocab_ranking : `str`, optional
        The name of the ranking that says which. The default is the embedder's, else frequency.
    vocab_sizes : `list[int]`, optional
        Where validation and evaluation measure the accuracy-vocabulary curve.
    training_vocab_sizes : `list[int]`, optional
        Aggregation over vocabularies: in training, each example draws one of these sizes.
    embedding_dropout : `float`, optional (default = `0.0`)
        The share of the vectors' entries to zero in training.
    word_dropout : `float`, optional (default = `0.0`)
        The share of whole vectors to zero while training on fragments. A selector's stage goes
        without it: the noise would blur each word's worth.
    teacher_weight : `float`, optional (default = `0.0`)
        After a warm start: the share of a fragment's loss that is measured against the warm
        classifier's answer for the whole text, and not against the label.
    linear_teacher : `float`, optional (default = `0.0`)
        The share of that answer which comes from `linear_stage` instead, fitted without the text.
    representation_weight : `float`, optional (default = `0.0`)
        After a warm start: the weight of the cosine distance between a fragment's representation
        and the warm classifier's for the whole text.
    adversarial : `float`, optional (default = `0.0`)
        In training, each example's vectors are moved this far in the direction that hurts most.
        It helps on short texts, and costs a second pass.
    linear_stage : `LinearStage`, optional
        The n-gram model with which an export's `budget="auto"` answers the easy texts.
    """

    default_predictor = "budget"
    sides: tuple[str, ...] = SINGLE
    _logits: Callable[..., Tensor]
    _trains_fast_readers = False

    def __init__(
        self,
        vocab: Vocabulary,
        embedder: TokenEmbedder,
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
        training_vocab_sizes: Any = (),
        embedding_dropout: float = 0.0,
        word_dropout: float = 0.0,
        teacher_weight: float = 0.0,
        linear_teacher: float = 0.0,
        representation_weight: float = 0.0,
        adversarial: float = 0.0,
        linear_stage: Optional[LinearStage] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        stamp_format(vocab)
        self.task = task_of(vocab)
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
        self._training_vocab_sizes = torch.tensor(checked_sizes(training_vocab_sizes))
        self._embedding_dropout = torch.nn.Dropout(embedding_dropout)
        self._word_dropout = word_dropout
        if adversarial < 0:
            raise ConfigurationError(f"adversarial must be at least 0, not {adversarial}")
        self.imitation = Imitation(teacher_weight, representation_weight, linear_teacher)
        self._adversarial = adversarial
        has_use = self.sides == SINGLE and isinstance(self.task, Classification)
        self.linear_stage = linear_stage if has_use else None
        own_dials = self.budget.fraction, self.vocab_size
        self._metrics = DialMetrics(self.task, own_dials, self.budgets, checked_sizes(vocab_sizes))
        self._group: Grouping = group_by_length
        self._analysis = Analysis() if analyse else None
        self._vocabulary: VocabularyOrder | None = None
        self.reading()  # Checks the names of the selector and the ranking.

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
        )

    def reading(self, *args: Any, **kwargs: Any) -> Reading:
        return self.dials().reading(*args, **kwargs)

    def word_ids_of(self, texts: Mapping[str, TextFieldTensors]) -> list[Tensor]:
        """Each side of a batch as (batch, words), padded with 0."""
        if set(texts) != set(self.sides):
            raise InputError(
                f"this model reads {shown(self.sides)}, but the data has {shown(sorted(texts))}"
            )
        return [get_token_ids_from_text_field_tensors(texts[side]) for side in self.sides]

    def embed(self, word_ids: Tensor) -> Tensor:
        """From (words,) to (words, dim). An unknown word has the zero vector."""
        vectors: Tensor = self._embedding_dropout(self.embedder(word_ids.unsqueeze(0))[0])
        return vectors * (word_ids != self.lexicon.unknown_row).unsqueeze(1)

    def classify(self, vectors: Tensor, lengths: NDArray[np.int64]) -> Tensor:
        """The logits of fragments whose vectors lie end to end, a pair's two sides in turn."""
        return self._logits_among(self._run(self._logits, vectors, lengths))

    def capped(self, texts: Sequence[WordIds]) -> list[WordIds]:
        """Each text whole, or its best `max_words` words."""
        scorer, cap = self.selectors.named(self.selector_name), Budget(1, self.budget.max_words)
        packed = Packed.of(texts)
        if packed.lengths.max() <= cap.cap:
            return list(texts)
        return packed.at(cut(Packed(scorer.score(packed), packed.lengths), cap)).split()

    def classify_fragments(self, fragments: Sequence[WordIds]) -> Tensor:
        return self._evaluate(self._logits, fragments)

    def represent_fragments(self, fragments: Sequence[WordIds]) -> tuple[Tensor, Tensor]:
        """The logits, and the vectors from which the last linear layer makes them."""
        outputs = self._evaluate(with_representation(self, self._logits), fragments)
        return outputs[:, : len(self.task.names)], outputs[:, len(self.task.names) :]

    def classify_texts(
        self, texts: Sequence[WordIds], reading: Reading, units: Sequence[UnitNumbers | None] = ()
    ) -> Tensor:
        return self.classify_fragments([ids for _, ids in reading.fragments(texts, units)])

    def loss(self, logits: Tensor, label: Tensor) -> Tensor:
        return self.task.loss(logits, label)

    def forward(  # type: ignore[override]
        self,
        label: Tensor | None = None,
        record: list[Record] | None = None,
        teacher: Tensor | None = None,
        **fields: TextFieldTensors,
    ) -> dict[str, Tensor]:
        sides = [side.cpu().numpy() for side in self.word_ids_of(fields)]
        texts = [row[row != 0] for example in zip(*sides, strict=True) for row in example]
        own = self._metrics.own
        representations = None
        if self.training:
            vectors, lengths = self._training_vectors(self.capped(texts), label)
            if teacher is None:
                logits = {own: self.classify(vectors, lengths)}
            else:
                outputs = self._run(with_representation(self, self._logits), vectors, lengths)
                width = teacher.size(1) - len(self.task.names)
                logits = {own: self._logits_among(outputs[:, :-width])}
                representations = outputs[:, -width:]
        else:
            units = self._units(texts, record)
            logits = {
                (budget, size): self.classify_texts(
                    texts, self.reading(budget, vocab_size=size or sys.maxsize), units
                )
                for budget, size in ([own] if label is None else self._metrics.dials())
            }
            if self._analysis is not None:
                self._analyse(self._analysis, texts, units)
        output = {"logits": logits[own], **self.task.tensors(logits[own])}
        if label is not None:
            by_budget = [at for (_, size), at in logits.items() if size == self.vocab_size]
            output["loss"] = torch.stack([self.loss(at, label) for at in by_budget]).mean()
            self._metrics.add(logits, label)
            if teacher is not None and representations is not None:
                output["loss"] = self.imitation.loss(
                    self.task, output["loss"], logits[own], representations, teacher
                )
        return output

    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        answers = self.task.answers(output_dict["logits"])
        key = "label" if "probs" in output_dict else "value"
        return output_dict | {key: [answer[key] for answer in answers]}

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        metrics = {self.task.metric: self._metrics.at(self._metrics.own)}
        if not self.training:
            metrics |= self._metrics.curves(self.vocabulary().full_size)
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
        self.train(self.training)
        return result

    def extend_embedder_vocab(self, *args: Any, **kwargs: Any) -> None:
        super().extend_embedder_vocab(*args, **kwargs)
        self.lexicon = _lexicon_of(self.vocab)
        self.train(self.training)

    def _tensor(self, array: NDArray[np.int64]) -> Tensor:
        return torch.from_numpy(array).to(next(self.parameters()).device)

    def _run(
        self, network: Callable[..., Tensor], vectors: Tensor, lengths: NDArray[np.int64]
    ) -> Tensor:
        vectors = pad(vectors, (0, 0, 0, 1))
        return run_by_length(
            network,
            lambda places: vectors.index_select(0, self._tensor(places)),
            lengths.reshape(-1, len(self.sides)),
            self._group,
        )

    def _logits_among(self, outputs: Tensor) -> Tensor:
        """For a subclass whose `_logits` gives further columns in training."""
        return outputs

    def _evaluate(self, network: Callable[..., Tensor], fragments: Sequence[WordIds]) -> Tensor:
        lengths = np.array(list(map(len, fragments))).reshape(-1, len(self.sides))
        word_ids = np.concatenate([*fragments, [self.lexicon.unknown_row]])
        # Each padded batch is embedded when its turn comes, and so stays in the cache.
        return run_by_length(
            network, lambda places: self.embed(self._tensor(word_ids[places])), lengths, self._group
        )

    def _analyse(
        self, analysis: Analysis, texts: Sequence[WordIds], units: Sequence[UnitNumbers | None]
    ) -> None:
        def read(reading: Reading) -> tuple[list[WordIds], Tensor]:
            fragments = [ids for _, ids in reading.fragments(texts, units)]
            return fragments, self.represent_fragments(fragments)[1]

        _, wholes = read(replace(self.reading(1), rule=PER_TEXT))
        analysis.add(texts, wholes, {budget: read(self.reading(budget)) for budget in self.budgets})

    def _training_vectors(
        self, fragments: Sequence[WordIds], label: Tensor | None
    ) -> tuple[Tensor, NDArray[np.int64]]:
        lengths = np.array(list(map(len, fragments))).reshape(-1, len(self.sides))
        # One call of the embedder, so one gradient and one draw of its noise.
        vectors = self.embed(self._tensor(self._blanked(np.concatenate(fragments), lengths.sum(1))))
        if self._adversarial and label is not None and torch.is_grad_enabled():
            vectors = vectors + adversarial_shift(
                lambda shifted: self.loss(self.classify(shifted, lengths), label),
                vectors,
                self._tensor(lengths.sum(1)),
                self._adversarial,
            )
        return vectors, lengths

    def _units(
        self, texts: Sequence[WordIds], records: list[Record] | None
    ) -> list[UnitNumbers | None]:
        unit = self.cutting.unit
        if unit == "word":
            return []
        if records is not None:
            return [side for record in records for side in units_of_record(unit, record)]
        forms = self.vocab.get_index_to_token_vocabulary("tokens")
        return [units_of_words(unit, [forms[row] for row in text.tolist()]) for text in texts]

    def _blanked(self, word_ids: WordIds, lengths: NDArray[np.int64]) -> WordIds:
        """Make words unknown in training: at random, and by a size drawn for each example."""
        is_known = torch.rand(len(word_ids)).numpy() >= self._word_dropout
        sizes = self._training_vocab_sizes
        if len(sizes):
            drawn = sizes[torch.randint(len(sizes), [len(lengths)])].numpy()
            is_known &= self.vocabulary().knows(word_ids, drawn.repeat(lengths))
        return np.where(is_known, word_ids, self.lexicon.unknown_row)

    @classmethod
    def _encoder_over(cls, encoder: Lazy[Seq2SeqEncoder], dim: int) -> Seq2SeqEncoder:
        # AllenNLP's encoders have two names for this argument.
        built = encoder.construct(input_size=dim, input_dim=dim)
        check_dimensions_match(built.get_input_dim(), dim, "encoder input dim", "its input's dim")
        if isinstance(built, FastReader) and not cls._trains_fast_readers:
            raise ConfigurationError(f'only "budget_lstm" can train {type(built).__name__}')
        return built

    @classmethod
    def _load(
        cls,
        config: Params,
        serialization_dir: str | PathLike[str],
        weights_file: str | PathLike[str] | None = None,
        cuda_device: int = -1,
    ) -> Model:
        check_format(Path(serialization_dir))
        return super()._load(config, serialization_dir, weights_file, cuda_device)


def _lexicon_of(vocab: Vocabulary) -> Lexicon:
    rows = vocab.get_token_to_index_vocabulary("tokens")
    return Lexicon(rows, unknown_row=rows[vocab._oov_token])
