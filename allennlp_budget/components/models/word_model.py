from collections.abc import Callable, MutableMapping, Sequence
from dataclasses import replace
from typing import Any, Optional

import numpy as np
import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError, check_dimensions_match
from allennlp.data import Vocabulary
from allennlp.modules import Seq2SeqEncoder, TokenEmbedder
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from allennlp_budget.components.models.analysis import with_representation
from allennlp_budget.components.models.budgeted import BudgetedModel, ranking_named
from allennlp_budget.components.models.exits import exits_of
from allennlp_budget.components.models.frozen_encoder import FrozenEncoder
from allennlp_budget.components.models.imitation import Imitation
from allennlp_budget.components.models.torch_network import LazyTableNetwork, TorchNetwork
from allennlp_budget.components.models.upgrades import Arrays
from allennlp_budget.components.modules.adversarial import adversarial_shift
from allennlp_budget.components.modules.fast_reader import FastReader
from allennlp_budget.components.modules.padding import Grouping, run_by_length
from allennlp_budget.components.modules.ranked_embedding import RankedEmbedding
from allennlp_budget.core.batch import Fragments, Network
from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cut import cut
from allennlp_budget.core.dials import Dials
from allennlp_budget.core.exits import Exits
from allennlp_budget.core.grouping import group_by_length
from allennlp_budget.core.lexicon import WordIds
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.parts import TRANSFORMER, WORD_NETWORK, Parts, Transformer
from allennlp_budget.core.scorer import Ranking
from allennlp_budget.core.tables.folding import fits_kernel
from allennlp_budget.core.tables.weights import Floats, Layer, TableWeights
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.fitting.rankings import ranking_of
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.checks import checked_sizes
from allennlp_budget.schema.rows import Row


class WordModel(BudgetedModel):
    """A classifier that has one vector for each word.

    A subclass supplies `logits_of`, which sees fragments and knows nothing of selectors. The other
    parameters are those of `BudgetedModel`.

    # Parameters

    embedder : `TokenEmbedder`
        Gives a vector for each id in the "tokens" namespace, whatever the words around it.
    training_vocab_sizes : `list[int]`, optional
        Aggregation over vocabularies: in training, each example draws one of these sizes.
    embedding_dropout : `float`, optional (default = `0.0`)
        The share of the vectors' entries to zero in training.
    word_dropout : `float`, optional (default = `0.0`)
        The share of whole vectors to zero while training on fragments. A selector's phase goes
        without it: the noise would blur each word's worth.
    teacher_weight : `float`, optional (default = `0.0`)
        After a warm start: the share of a fragment's loss that is measured against the warm
        classifier's answer for the whole text, and not against the label.
    linear_teacher : `float`, optional (default = `0.0`)
        The share of that answer which comes from `linear_stage` instead, fitted without the text.
    linear_start : `float`, optional (default = `0.0`)
        Before training, each word's weights in `linear_stage` are added to its vector, at about
        this size. The network then starts out knowing which words speak for which label.
    representation_weight : `float`, optional (default = `0.0`)
        After a warm start: the weight of the cosine distance between a fragment's representation
        and the warm classifier's for the whole text.
    adversarial : `float`, optional (default = `0.0`)
        In training, each example's vectors are moved this far in the direction that hurts most.
        It helps on short texts, and costs a second pass.
    frozen_encoder : `FrozenEncoder`, optional
        A transformer beside the network. It needs `join`.
    """

    role = WORD_NETWORK
    logits_of: Callable[..., Tensor]
    """Maps a padded (batch, words, dim) and its mask, for each of `sides`, to (batch, outputs).

    Each row has a word, and padding comes last."""
    output_layer: torch.nn.Linear
    predicts_by_tables = True
    """An archive in format version 1 or 2 was certified in float, and so stays on torch."""
    _exits: Exits | None = None
    _trains_fast_readers = False

    def __init__(
        self,
        vocab: Vocabulary,
        embedder: TokenEmbedder,
        training_vocab_sizes: Any = (),
        embedding_dropout: float = 0.0,
        word_dropout: float = 0.0,
        teacher_weight: float = 0.0,
        linear_teacher: float = 0.0,
        representation_weight: float = 0.0,
        adversarial: float = 0.0,
        linear_start: float = 0.0,
        frozen_encoder: Optional[FrozenEncoder] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.embedder = embedder
        if isinstance(embedder, RankedEmbedding) and embedder.ranking_name in self.selectors:
            raise ConfigurationError(
                f'the selector name "{embedder.ranking_name}" belongs to the embedder\'s ranking'
            )
        if frozen_encoder is not None and not (self.join and self.task.has_classes):
            raise ConfigurationError(
                'a frozen encoder needs classes, single texts, and a model with an "embedder", a '
                '"linear_stage" and a "join"'
            )
        self.frozen_encoder = frozen_encoder
        self._training_vocab_sizes = torch.tensor(checked_sizes(training_vocab_sizes))
        self._embedding_dropout = torch.nn.Dropout(embedding_dropout)
        self._word_dropout = word_dropout
        for key, value in {"adversarial": adversarial, "linear_start": linear_start}.items():
            if value < 0:
                raise ConfigurationError(f"{key} must be at least 0, not {value}")
        self.linear_start = linear_start
        self.imitation = Imitation(teacher_weight, representation_weight, linear_teacher)
        self._adversarial = adversarial
        self._group: Grouping = group_by_length
        self._dials_over(self.data.dials)  # Checks the settings.

    def embedder_rankings(self) -> dict[str, Ranking]:
        """Give the ranking that the embedder has learned so far by its name, if it learns one."""
        if not isinstance(self.embedder, RankedEmbedding):
            return {}
        importance = self.embedder.importance().detach().cpu().numpy()
        return {self.embedder.ranking_name: ranking_of(importance, self.lexicon.unknown_row)}

    def _dials_over(self, fitted: Dials) -> Dials:
        if not isinstance(self.embedder, RankedEmbedding):
            return super()._dials_over(fitted)
        name = self.embedder.ranking_name
        scorers = {**fitted.scorers, **self.embedder_rankings()}
        quantiles = {name: fitted.quantiles[fitted.selector], **fitted.quantiles}
        dials = super()._dials_over(replace(fitted, scorers=scorers, quantiles=quantiles))
        ranking = ranking_named(self.dial_settings.vocab_ranking or name, scorers)
        is_cut = None if self.training else ~self.embedder.kept_rows().numpy()
        return replace(dials, vocabulary=VocabularyOrder.by(ranking.table, is_cut))

    def _parts_of(self, data: Engine) -> Parts:
        parts = replace(data.parts, word_network=self.word_network())
        if (frozen := self.frozen_encoder) is None or TRANSFORMER not in data.weights:
            return parts
        network = TorchNetwork(frozen.classify_cut)
        return replace(parts, transformer=Transformer(network, frozen.pieces, True, self._exits))

    def word_network(self) -> Network:
        """Give what predicts for it: the table kernel if that covers its layers, or else torch."""
        # A further subclass may have changed what the layers do.
        has_layers = self.predicts_by_tables and "table_layers" in vars(type(self))
        if has_layers and (layers := self.table_layers()) and fits_kernel(layers):
            return LazyTableNetwork(self._table_weights, self.lexicon.unknown_row)
        return TorchNetwork(self.classify_cut)

    def table_layers(self) -> list[Layer] | None:
        """Give all that comes before `output_layer`, if the table kernel has such layers."""
        return None

    def _weights_by_layer(self) -> Tensor:
        """Give the weights of `output_layer`, with the features of each of those layers in turn."""
        return self.output_layer.weight

    @torch.no_grad()
    def _table_weights(self) -> TableWeights:
        layers = self.table_layers() or []
        vectors = self.embed(self._tensor(np.arange(self.lexicon.last_row + 1)))
        weights = self._weights_by_layer()[:, : sum(layer.feature_count for layer in layers)]
        return TableWeights.rounded(
            array_of(vectors), layers, array_of(weights), array_of(self.output_layer.bias)
        )

    def load_state_dict(self, *args: Any, **kwargs: Any) -> Any:
        result = super().load_state_dict(*args, **kwargs)
        if self.frozen_encoder is not None:
            self.frozen_encoder.settle_padding()
        return result

    def _take_old_data(self, arrays: Arrays, weights: MutableMapping[str, Tensor]) -> None:
        super()._take_old_data(arrays, weights)
        self.predicts_by_tables = False
        if self.frozen_encoder is not None and "frozen_encoder.exits.depths" in arrays:
            depths = arrays["frozen_encoder.exits.depths"].tolist()
            self._exits = exits_of(
                self.frozen_encoder, depths, arrays["frozen_encoder.exits.heads"]
            )

    def embed(self, word_ids: Tensor) -> Tensor:
        """An unknown word has the zero vector."""
        vectors: Tensor = self._embedding_dropout(self.embedder(word_ids.unsqueeze(0))[0])
        return vectors * (word_ids != self.lexicon.unknown_row).unsqueeze(1)

    def classify(self, vectors: Tensor, lengths: NDArray[np.int64]) -> Tensor:
        """The logits of fragments whose vectors lie end to end, a pair's two sides in turn."""
        return self._logits_among(self._run(self.logits_of, vectors, lengths))

    def capped(self, texts: Sequence[WordIds]) -> list[WordIds]:
        """Each text whole, or its best `max_words` words."""
        cap = Budget(1, self.budget.max_words)
        packed = Packed.of(texts)
        if packed.lengths.max() <= cap.cap:
            return list(texts)
        dials = self.dials()
        scores = dials.scorers[dials.selector].score(packed)
        return packed.at(cut(Packed(scores, packed.lengths), cap)).split()

    def classify_fragments(self, fragments: Sequence[WordIds]) -> Tensor:
        return self._evaluate(self.logits_of, fragments)

    def represent_fragments(self, fragments: Sequence[WordIds]) -> tuple[Tensor, Tensor]:
        """The logits, and the vectors from which the last linear layer makes them."""
        outputs = self._evaluate(with_representation(self, self.logits_of), fragments)
        return outputs[:, : len(self.task.names)], outputs[:, len(self.task.names) :]

    def classify_cut(self, fragments: Fragments) -> Tensor:
        return self.classify_fragments(fragments.word_ids.split())

    def represent_cut(self, fragments: Fragments) -> Tensor:
        return self.represent_fragments(fragments.word_ids.split())[1]

    def classify_gated(
        self, word_ids: Tensor, kept: Tensor, gates: Tensor, rows: list[Row] | None
    ) -> Tensor:
        vectors = self.embed(word_ids[kept]) * gates.unsqueeze(1)
        return self.classify(vectors, kept.sum(1).cpu().numpy())

    def _training_outputs(
        self,
        texts: Sequence[WordIds],
        rows: list[Row] | None,
        label: Tensor,
        teacher: Tensor | None,
        weight: Tensor | None,
    ) -> tuple[Tensor, Tensor]:
        vectors, lengths = self._training_vectors(self.capped(texts), label)
        if teacher is None:
            logits = self.classify(vectors, lengths)
            return logits, self.loss(logits, label, weight)
        outputs = self._run(with_representation(self, self.logits_of), vectors, lengths)
        width = teacher.size(1) - len(self.task.names)
        logits, representations = self._logits_among(outputs[:, :-width]), outputs[:, -width:]
        loss = self.loss(logits, label, weight)
        own = 1.0 if weight is None else weight / self.mean_weight
        return logits, self.imitation.loss(self.task, loss, logits, representations, teacher, own)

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
        """For a subclass whose `logits_of` gives further columns in training."""
        return outputs

    def _evaluate(self, network: Callable[..., Tensor], fragments: Sequence[WordIds]) -> Tensor:
        lengths = np.array(list(map(len, fragments))).reshape(-1, len(self.sides))
        word_ids = np.concatenate([*fragments, [self.lexicon.unknown_row]])
        # Each padded batch is embedded when its turn comes, and so stays in the cache.
        return run_by_length(
            network, lambda places: self.embed(self._tensor(word_ids[places])), lengths, self._group
        )

    def _training_vectors(
        self, fragments: Sequence[WordIds], label: Tensor
    ) -> tuple[Tensor, NDArray[np.int64]]:
        lengths = np.array(list(map(len, fragments))).reshape(-1, len(self.sides))
        # One call of the embedder, so one gradient and one draw of its noise.
        vectors = self.embed(self._tensor(self._blanked(np.concatenate(fragments), lengths.sum(1))))
        if self._adversarial and torch.is_grad_enabled():
            vectors = vectors + adversarial_shift(
                lambda shifted: self.loss(self.classify(shifted, lengths), label),
                vectors,
                self._tensor(lengths.sum(1)),
                self._adversarial,
            )
        return vectors, lengths

    def _blanked(self, word_ids: WordIds, lengths: NDArray[np.int64]) -> WordIds:
        """Make words unknown in training: at random, and by a size drawn for each example."""
        is_known = torch.rand(len(word_ids)).numpy() >= self._word_dropout
        sizes = self._training_vocab_sizes
        if len(sizes):
            drawn = sizes[torch.randint(len(sizes), [len(lengths)])].numpy()
            # An embedder's own ranking changes at every step.
            vocabulary = self._dials_over(self.data.dials).vocabulary
            is_known &= vocabulary.knows(word_ids, drawn.repeat(lengths))
        return np.where(is_known, word_ids, self.lexicon.unknown_row)

    @classmethod
    def _encoder_over(cls, encoder: Lazy[Seq2SeqEncoder], dim: int) -> Seq2SeqEncoder:
        # AllenNLP's encoders have two names for this argument.
        built = encoder.construct(input_size=dim, input_dim=dim)
        check_dimensions_match(built.get_input_dim(), dim, "encoder input dim", "its input's dim")
        if isinstance(built, FastReader) and not cls._trains_fast_readers:
            raise ConfigurationError(f'only "budget_lstm" can train {type(built).__name__}')
        return built


def array_of(weights: Tensor) -> Floats:
    """Give a copy of a model's weights that needs no torch."""
    return np.array(weights.detach().float().cpu().numpy(), order="C")
