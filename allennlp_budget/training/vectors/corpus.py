from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.fitting.corpus import counts_of
from allennlp_budget.core.lexicon import WordIds
from allennlp_budget.schema.checks import checked_count
from allennlp_budget.training.vectors.source import WordVectors


@WordVectors.register("corpus")
class CorpusVectors(WordVectors):
    """Latent semantic analysis of the training texts, labelled or not.

    Registered as `WordVectors` with name "corpus". Each word's vector has length 1, so that a rare
    word speaks for its topic as clearly as a common one.

    # Parameters

    dim : `int`, optional (default = `32`)
    """

    def __init__(self, dim: Any = 32) -> None:
        self._dim = checked_count(dim, "dim")

    def vectors(self, forms: Sequence[str], texts: Sequence[WordIds]) -> Matrix:
        held = counts_of([[text] for text in texts], len(forms)).sign()
        features = TfidfTransformer().fit_transform(held.multiply(list(map(bool, forms))))
        _, sizes, axes = randomized_svd(features, self._dim, random_state=0)
        return np.asarray(normalize(axes.T * sizes * (features.getnnz(0) > 0)[:, None]), np.float32)
