from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, Optional

import numpy as np
import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor

from allennlp_budget.components.models.analysis import with_representation
from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.models.pretrained import ON_CPU, ON_GPU
from allennlp_budget.core.batch import Batch, Fragments
from allennlp_budget.core.dials import NO_VOCAB_SIZE
from allennlp_budget.core.lexicon import WordIds
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.pieces import Encoding, Pieces
from allennlp_budget.errors import InputError
from allennlp_budget.schema.rows import Row

# As ON_CPU. In training each call makes a gradient for the whole table of pieces.
_IN_TRAINING = 4096, 256


class PieceModel(BudgetedModel):
    """A classifier that reads word pieces: a transformer.

    It sees the kept words as they were written. A fragment with more pieces than the window
    loses its worst words until it fits. A subclass supplies `logits_of` and `transformer`.

    # Parameters

    pairs : `bool`, optional (default = `False`)
        Whether an example is a premise and a hypothesis.
    dropout : `float`, optional
        Replaces the rate of each of the transformer's dropout layers.
    """

    pieces: Pieces

    def __init__(
        self,
        vocab: Vocabulary,
        pairs: bool = False,
        dropout: Optional[float] = None,
        **kwargs: Any,
    ) -> None:
        if kwargs.get("vocab_size") is not None or kwargs.get("vocab_sizes"):
            raise InputError(NO_VOCAB_SIZE)
        if kwargs.get("embedder") is not None:
            raise ConfigurationError("a transformer has its own vectors, and takes no embedder")
        if dropout is not None and not 0 <= dropout < 1:
            raise ConfigurationError(f"dropout must be at least 0 and below 1, not {dropout}")
        self.reads_pairs = pairs
        super().__init__(vocab, **kwargs)
        self._dropout = dropout

    @property
    def transformer(self) -> Any:
        """The Hugging Face model."""
        raise NotImplementedError

    def logits_of(self, piece_ids: Tensor, mask: Tensor, type_ids: Tensor) -> Tensor:
        """From three of (batch, pieces) to (batch, outputs)."""
        raise NotImplementedError

    def train(self, mode: bool = True) -> "PieceModel":
        super().train(mode)
        for layer in self.transformer.modules() if self._dropout is not None else ():
            if isinstance(layer, torch.nn.Dropout):
                layer.p = self._dropout or 0.0
        return self

    def classify_cut(self, fragments: Fragments) -> Tensor:
        return self._run(self.logits_of, fragments.encodings)

    def represent_cut(self, fragments: Fragments) -> Tensor:
        outputs = self._run(with_representation(self, self.logits_of), fragments.encodings)
        return outputs[:, len(self.task.names) :]

    def classify_gated(
        self, word_ids: Tensor, kept: Tensor, gates: Tensor, rows: list[Row] | None
    ) -> Tensor:
        batch = self._batch((), rows)
        places = kept[word_ids != 0].nonzero()[:, 0].cpu().numpy()
        encodings, owners = self._with_owners(batch, Packed(places, kept.sum(1).cpu().numpy()))
        # The last gate is for special pieces and padding.
        gates = torch.cat([gates, gates.new_ones(1)])
        [(order, inputs)] = self.pieces.batches(encodings, 2**31, 2**31)
        own = gates[self._tensor(self.pieces.padded([owners[row] for row in order], -1))]
        table = self.transformer.get_input_embeddings()
        with table.register_forward_hook(lambda _, __, vectors: vectors * own.unsqueeze(2)):
            logits = self.logits_of(*map(self._tensor, inputs.values()))
        return logits[self._tensor(order.argsort())]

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
    ) -> tuple[Tensor, Tensor]:
        logits = self.classify_cut(self._batch(texts, rows).cut(self._whole()))
        return logits, self.loss(logits, label)

    def _batch(self, texts: Sequence[WordIds], rows: list[Row] | None) -> Batch:
        if rows is None:
            raise InputError(
                "a transformer needs the texts as they were written, which this reader does not "
                'keep; use "labelled_texts"'
            )
        return super()._batch(texts, rows)

    def _run(self, network: Callable[..., Tensor], encodings: Sequence[Encoding]) -> Tensor:
        on_cpu = _IN_TRAINING if self.training else ON_CPU
        sizes = ON_GPU if next(self.parameters()).is_cuda else on_cpu
        order, outputs = [], []
        for rows, inputs in self.pieces.batches(encodings, *sizes):
            order.append(rows)
            outputs.append(network(*map(self._tensor, inputs.values())))
        return torch.cat(outputs)[self._tensor(np.concatenate(order).argsort())]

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
