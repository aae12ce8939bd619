from typing import Any, Optional

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.modules import Embedding
from torch import Tensor

from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.schema.checks import checked_size


class RankedEmbedding(Embedding):
    """An embedding that learns which of its words matter, and can cut the others.

    The cut applies outside training, and gives a word the zero vector. The other parameters are
    those of AllenNLP's `Embedding`, such as `pretrained_file`.

    # Parameters

    vocab_size : `int`, optional
        Keep this many of the best words.
    """

    ranking_name: str

    def __init__(
        self,
        embedding_dim: int,
        vocab: Optional[Vocabulary] = None,
        vocab_size: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(embedding_dim, vocab=vocab, **kwargs)  # type: ignore[arg-type]
        if self._projection is not None:
            raise ConfigurationError(f"{type(self).__name__} takes no projection_dim")
        self._vocab_size: int | None = None if vocab_size is None else checked_size(vocab_size)
        self._reserved_rows: list[int] = []
        if vocab is not None and self._vocab_namespace is not None:
            rows = vocab.get_token_to_index_vocabulary(self._vocab_namespace)
            reserved = vocab._padding_token, vocab._oov_token
            self._reserved_rows = [rows[token] for token in reserved if token in rows]
        self._kept: Tensor | None = None

    def importance(self) -> Tensor:
        """One score for each row. Higher scores are kept longer."""
        raise NotImplementedError

    def kept_rows(self) -> Tensor:
        """Whether each row survives the cut."""
        kept = torch.ones(self.num_embeddings, dtype=torch.bool)
        if self._vocab_size is not None:
            scores = self.importance().detach().cpu().numpy().copy()
            scores[self._reserved_rows] = -np.inf
            order = VocabularyOrder.by(scores)
            if self._vocab_size < order.full_size:
                kept = torch.from_numpy(order.knows(np.arange(len(kept)), self._vocab_size))
        return kept

    def forward(self, tokens: Tensor) -> Tensor:
        vectors = super().forward(tokens)
        if self.training:
            return vectors
        if self._kept is None or len(self._kept) != self.num_embeddings:
            self._kept = self.kept_rows()
        self._kept = self._kept.to(tokens.device)
        return vectors * self._kept[tokens].unsqueeze(-1)

    # The weights change only in training or by loading, so these two keep the cut up to date.
    def train(self, mode: bool = True) -> "RankedEmbedding":
        self._kept = None
        return super().train(mode)

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        self._kept = None
        super()._load_from_state_dict(*args, **kwargs)
