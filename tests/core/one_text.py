"""The batch functions, for a single text."""

import numpy as np

from allennlp_budget.core import cut as batched
from allennlp_budget.core.packed import Packed


def cut(scores, *args, **kwargs):
    return batched.cut(Packed.of([scores]), *args, **kwargs).values


def spans(words, kept):
    return batched.spans(words, Packed.of([np.asarray(kept)]))[0]
