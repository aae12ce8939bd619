"""Word vectors from the training texts themselves."""

from collections.abc import Sequence

import numpy as np

from allennlp_budget.core.packed import Packed
from allennlp_budget.fitting.corpus import counts_of
from allennlp_budget.fitting.hinge import Matrix

USUAL_DIM = 32


def lsa_vectors(forms: Sequence[str], texts: Packed, dim: int = USUAL_DIM) -> Matrix:
    """Give a vector for each of `forms`, by latent semantic analysis of texts that hold their rows.

    Each has length 1, so that a rare word speaks for its topic as clearly as a common one.
    """
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    held = counts_of(texts, len(forms)).sign()
    features = TfidfTransformer().fit_transform(held.multiply(list(map(bool, forms))))
    _, sizes, axes = randomized_svd(features, dim, random_state=0)
    return np.asarray(normalize(axes.T * sizes * (features.getnnz(0) > 0)[:, None]), np.float32)
