"""What training knows of each text, found by its words, since a reader may go in any order."""

import hashlib
from collections.abc import Sequence

import torch
from more_itertools import chunked
from torch import Tensor

from allennlp_budget.core.cut import Scores
from allennlp_budget.core.lexicon import WordIds
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.scorer import Scorer
from allennlp_budget.fitting.corpus import Corpus


class HeldOutScorer:
    """Gives a training text the scores of a fit that had not seen it, and any other `other`'s."""

    def __init__(self, corpus: Corpus, scores: Scores, other: Scorer) -> None:
        keys = (_key([text]) for text in corpus.words.split())
        self._scores = dict(zip(keys, Packed(scores, corpus.words.lengths).split(), strict=True))
        self._other = other

    def score(self, texts: Packed) -> Scores:
        scores = Packed(self._other.score(texts), texts.lengths)
        for text, text_scores in zip(texts.split(), scores.split(), strict=True):
            text_scores[:] = self._scores.get(_key([text]), text_scores)
        return scores.values


class OutputsByText:
    """Gives an example's row of `outputs`, or NaN for one that the corpus lacks."""

    def __init__(self, corpus: Corpus, outputs: Tensor) -> None:
        examples = chunked(corpus.words.split(), 1 + corpus.task.pairs)
        self._rows = {_key(example): row for row, example in enumerate(examples)}
        self._outputs = torch.cat([outputs, torch.full_like(outputs[:1], torch.nan)])

    def __call__(self, example: Sequence[WordIds]) -> Tensor:
        return self._outputs[self._rows.get(_key(example), -1)]


def _key(example: Sequence[WordIds]) -> bytes:
    return hashlib.blake2b(b"|".join(side.tobytes() for side in example), digest_size=16).digest()
