from collections.abc import Sequence

import numpy as np
import torch
from allennlp.common import Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.modules import Embedding

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.core.packed import Packed
from allennlp_budget.errors import InputError
from allennlp_budget.fitting.hinge import Matrix

# The vectors are scaled to this root mean square, which suits the shipped learning rates.
_SIZE = 0.2


class WordVectors(Registrable):
    """A vector for each word. The embedding starts from them, and the linear stage folds them in.

    It is a config's top-level `vectors`.
    """

    def new_words(self) -> Sequence[str]:
        """Words that the model should know, though no training text has them."""
        return ()

    def vectors(self, forms: Sequence[str], texts: Packed) -> Matrix:
        """(words, dim), with zeros for a word that has none. `texts` hold places in `forms`."""
        raise NotImplementedError


def check_takes_vectors(model: BudgetedModel) -> None:
    if not isinstance(model, WordModel):
        raise InputError("a transformer has its own vectors, and cannot start from others")
    if not isinstance(model.embedder, Embedding):
        raise ConfigurationError(f"vectors need an embedding, not {type(model.embedder).__name__}")


def start_from_vectors(model: BudgetedModel, table: Matrix) -> None:
    """Write them into the embedding's first columns.

    Other columns, and words without a vector, keep their random start. Vectors that are wider than
    the embedding are projected onto their main axes.
    """
    assert isinstance(model, WordModel)
    assert isinstance(model.embedder, Embedding)
    weight, rows = model.embedder.weight.data, np.flatnonzero(table.any(1))
    if not len(rows):
        return
    vectors = table[rows].astype(np.float64)
    if vectors.shape[1] > weight.size(1):
        axes = np.linalg.eigh(vectors.T @ vectors)[1]
        vectors = vectors @ axes[:, ::-1][:, : weight.size(1)]
    vectors *= _SIZE / np.sqrt(np.square(vectors).mean())
    weight[rows.tolist(), : vectors.shape[1]] = torch.from_numpy(vectors).to(weight)
