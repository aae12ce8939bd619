"""What the classifier said of each whole training text, for its fragments to learn from."""

import hashlib
from collections.abc import Sequence

import torch
from more_itertools import chunked, flatten
from torch import Tensor

from allennlp_budget.models.budgeted import BudgetedModel
from allennlp_budget.selection.lexicon import WordIds
from allennlp_budget.selectors.corpus import Corpus


def whole_text_logits(model: BudgetedModel, corpus: Corpus) -> Tensor:
    model.eval()
    with torch.no_grad():
        batches = (list(flatten(batch)) for batch in chunked(corpus.examples, 4096))
        return torch.cat([model.classify_fragments(model.capped(b)).cpu() for b in batches])


class Teacher:
    """Finds an example's logits by its words, since a loader may read in any order."""

    def __init__(self, corpus: Corpus, logits: Tensor) -> None:
        self._rows = {_key(example): row for row, example in enumerate(corpus.examples)}
        # The last row is for a text that the corpus lacks, which a random reader can give.
        self._logits = torch.cat([logits, torch.full_like(logits[:1], torch.nan)])

    def __call__(self, example: Sequence[WordIds]) -> Tensor:
        return self._logits[self._rows.get(_key(example), -1)]


def _key(example: Sequence[WordIds]) -> bytes:
    return hashlib.blake2b(b"|".join(side.tobytes() for side in example), digest_size=16).digest()
