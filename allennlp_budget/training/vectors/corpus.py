from collections.abc import Sequence
from typing import Any

from allennlp_budget.core.packed import Packed
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.fitting.vectors import USUAL_DIM, lsa_vectors
from allennlp_budget.schema.checks import checked_count
from allennlp_budget.training.vectors.source import WordVectors


@WordVectors.register("corpus")
class CorpusVectors(WordVectors):
    """Latent semantic analysis of the training texts, labelled or not.

    Registered as `WordVectors` with name "corpus".

    # Parameters

    dim : `int`, optional (default = `32`)
    """

    def __init__(self, dim: Any = USUAL_DIM) -> None:
        self._dim = checked_count(dim, "dim")

    def vectors(self, forms: Sequence[str], texts: Packed) -> Matrix:
        return lsa_vectors(forms, texts, self._dim)
