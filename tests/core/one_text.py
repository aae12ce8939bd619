"""The batch functions, for a single text."""

import numpy as np

from allennlp_budget.core import choosing
from allennlp_budget.core import cut as batched
from allennlp_budget.core.packed import Packed


def cut(scores, *args, **kwargs):
    return batched.cut(Packed.of([scores]), *args, **kwargs).values


def spans(words, kept):
    return choosing.spans(words.offsets, np.asarray(kept, np.int64), np.array([len(kept)]))[0]
