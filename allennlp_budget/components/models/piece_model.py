from collections.abc import MutableMapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Optional

import numpy as np
import torch
from allennlp.common import Lazy, Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor

from allennlp_budget.components.models.analysis import with_representation
from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.models.exits import exits_of
from allennlp_budget.components.models.piece_batches import run_in_batches, safely_padded
from allennlp_budget.components.models.torch_network import TorchNetwork
from allennlp_budget.components.models.upgrades import Arrays, take_old_arrays
from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.components.readers.header import task_in
from allennlp_budget.core.batch import Batch, Fragments
from allennlp_budget.core.dials import Dials
from allennlp_budget.core.exits import Exits
from allennlp_budget.core.lexicon import WordIds
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.parts import LINEAR, TRANSFORMER, Parts, Transformer
from allennlp_budget.core.pieces import Encoding, Pieces
from allennlp_budget.errors import InputError
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.rows import Row


class PieceModel(BudgetedModel):
    """A classifier that reads word pieces: a transformer.

    It sees the kept words as they were written. A fragment with more pieces than the window
    loses its worst words until it fits. A subclass supplies `logits_of` and `transformer`.

    # Parameters

    pairs : `bool`, optional (default = `False`)
        Whether an example is a premise and a hypothesis.
    dropout : `float`, optional
        Replaces the rate of each of the transformer's dropout layers.
    student : `Model`, optional
        A small network that reads words, for the top-level `student_training` to teach. It takes
        over `linear_stage`, and is joined with it. Without one of those there is no student.
    """

    role = TRANSFORMER
    pieces: Pieces
    _exits: Exits | None = None

    def __init__(
        self,
        vocab: Vocabulary,
        pairs: bool = False,
        dropout: Optional[float] = None,
        student: Optional[Lazy[Model]] = None,
        **kwargs: Any,
    ) -> None:
        if kwargs.pop("embedder", None) is not None:
            raise ConfigurationError("a transformer has its own vectors, and takes no embedder")
        if dropout is not None and not 0 <= dropout < 1:
            raise ConfigurationError(f"dropout must be at least 0 and below 1, not {dropout}")
        self.reads_pairs = pairs
        teaches = student is not None and task_in(vocab).has_classes and not pairs
        linear_stage = kwargs.pop("linear_stage", None) if teaches else None
        super().__init__(vocab, **kwargs)
        self._dropout = dropout
        self.student: WordModel | None = None
        if student is not None and linear_stage is not None:
            built = student.construct(vocab=vocab, linear_stage=linear_stage)
            if not isinstance(built, WordModel) or built.join is None:
                raise ConfigurationError('a "student" must read words, and have a "join"')
            self.student = built

    @property
    def transformer(self) -> Any:
        """The Hugging Face model."""
        raise NotImplementedError

    def logits_of(self, piece_ids: Tensor, mask: Tensor, type_ids: Tensor) -> Tensor:
        """From three of (batch, pieces) to (batch, outputs)."""
        raise NotImplementedError

    def device(self) -> torch.device:
        return next(self.parameters()).device

    def take_data(self, data: Engine, light_data: Engine | None = None) -> None:
        super().take_data(data, light_data)
        if light_data is not None and self.student is not None:
            self.student.take_data(light_data)

    def light_engine(self) -> Engine | None:
        """An interrupted run's student may have learned nothing yet."""
        if self.light_data is None or self.student is None:
            return None
        return replace(self.student.engine(), columns=self.columns)

    def _dials_over(self, fitted: Dials) -> Dials:
        pieces = replace(self.pieces, order=fitted.piece_order)
        return super()._dials_over(replace(fitted, pieces=pieces))

    def _parts_of(self, data: Engine) -> Parts:
        network = TorchNetwork(self.classify_cut)
        parts = replace(
            data.parts, transformer=Transformer(network, self.pieces, exits=self._exits)
        )
        if self.light_data is None or self.student is None:
            return parts
        student = self.student.word_network()
        return replace(parts, linear=self.light_data.parts.linear, word_network=student)

    def take_pieces(self, pieces: Pieces, from_archive: bool) -> None:
        """A subclass's last step. An archive's weights are still to come."""
        self.pieces = pieces
        if not from_archive:
            self.pieces = safely_padded(self)
        self.engine()  # Checks the settings.

    def load_state_dict(self, *args: Any, **kwargs: Any) -> Any:
        result = super().load_state_dict(*args, **kwargs)
        self.pieces = safely_padded(self)
        return result

    def _take_old_data(self, arrays: Arrays, weights: MutableMapping[str, Tensor]) -> None:
        super()._take_old_data(arrays, weights)
        if "exits.depths" in arrays:
            self._exits = exits_of(self, arrays["exits.depths"].tolist(), arrays["exits.heads"])
        if self.student is not None:
            self.student._take_old_data(take_old_arrays(weights, "student."), weights)
            if LINEAR in self.student.data.weights:
                self.take_data(self.data, self.student.data)

    def train(self, mode: bool = True) -> "PieceModel":
        super().train(mode)
        for layer in self.transformer.modules() if self._dropout is not None else ():
            if isinstance(layer, torch.nn.Dropout):
                layer.p = self._dropout or 0.0
        return self

    def classify_cut(self, fragments: Fragments) -> Tensor:
        return run_in_batches(self, self.logits_of, fragments.encodings)

    def represent_cut(self, fragments: Fragments) -> Tensor:
        network = with_representation(self, self.logits_of)
        return run_in_batches(self, network, fragments.encodings)[:, len(self.task.names) :]

    def classify_gated(
        self, word_ids: Tensor, kept: Tensor, gates: Tensor, rows: list[Row] | None
    ) -> Tensor:
        batch = self._batch((), rows)
        places = kept[word_ids != 0].nonzero()[:, 0].cpu().numpy()
        encodings, owners = self._with_owners(batch, Packed(places, kept.sum(1).cpu().numpy()))
        # The last gate is for special pieces and padding.
        gates = torch.cat([gates, gates.new_ones(1)])
        table, order, logits = self.transformer.get_input_embeddings(), [], []
        for group, inputs in self.pieces.batches(encodings, 2**31, 2**31):
            own = gates[self._tensor(self.pieces.padded([owners[row] for row in group], -1))]
            with table.register_forward_hook(lambda _, __, out, own=own: out * own.unsqueeze(2)):
                logits.append(self.logits_of(*map(self._tensor, inputs.values())))
            order.append(group)
        return torch.cat(logits)[self._tensor(np.concatenate(order).argsort())]

    def _with_owners(self, batch: Batch, kept: Packed) -> tuple[list[Encoding], list[list[int]]]:
        """The kept words' pieces, and each piece's word, as a place among the kept ones or -1."""
        texts, borders, starts = [], [], kept.starts
        for text, places in zip(batch.texts, kept.split(), strict=True):
            begins, ends = batch.offsets.values[places].T
            texts.append(" ".join(text[a:b] for a, b in zip(begins, ends, strict=True)))
            borders.append((ends - begins + 1).cumsum())
        encodings = self.pieces.encode(texts, truncate=True)
        firsts = range(0, len(texts), len(self.sides))
        return encodings, [
            [
                -1 if side is None else starts[row + side] + borders[row + side].searchsorted(end)
                for side, (_, end) in zip(encoding.sequence_ids, encoding.offsets, strict=True)
            ]
            for encoding, row in zip(encodings, firsts, strict=True)
        ]

    def _training_outputs(
        self,
        texts: Sequence[WordIds],
        rows: list[Row] | None,
        label: Tensor,
        teacher: Tensor | None,
        weight: Tensor | None,
    ) -> tuple[Tensor, Tensor]:
        logits = self.classify_cut(self._batch(texts, rows).cut(self._whole()))
        return logits, self.loss(logits, label, weight)

    def _batch(self, texts: Sequence[WordIds], rows: list[Row] | None) -> Batch:
        if rows is None:
            raise InputError(
                "a transformer needs the texts as they were written, which this reader does not "
                'keep; use "labelled_texts"'
            )
        return super()._batch(texts, rows)

    @classmethod
    def _load(
        cls,
        config: Params,
        serialization_dir: str | PathLike[str],
        weights_file: str | PathLike[str] | None = None,
        cuda_device: int = -1,
    ) -> Model:
        config["model"]["from_archive"] = True
        return super()._load(config, serialization_dir, weights_file, cuda_device)
