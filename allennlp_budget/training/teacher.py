"""What the classifier said of each whole training text, for its fragments to learn from."""

import hashlib
from collections.abc import Sequence

import torch
from more_itertools import chunked, flatten
from torch import Tensor

from allennlp_budget.models.budgeted import BudgetedModel
from allennlp_budget.selection.lexicon import WordIds
from allennlp_budget.selectors.corpus import Corpus


def whole_text_outputs(model: BudgetedModel, corpus: Corpus) -> Tensor:
    """Each example's logits, and then its representation."""
    model.eval()
    with torch.no_grad():
        batches = (list(flatten(batch)) for batch in chunked(corpus.examples, 4096))
        return torch.cat(
            [torch.cat(model.represent_fragments(model.capped(b)), dim=1).cpu() for b in batches]
        )


class Teacher:
    """Finds an example's outputs by its words, since a loader may read in any order."""

    def __init__(self, corpus: Corpus, outputs: Tensor) -> None:
        self._rows = {_key(example): row for row, example in enumerate(corpus.examples)}
        # The last row is for a text that the corpus lacks, which a random reader can give.
        self._outputs = torch.cat([outputs, torch.full_like(outputs[:1], torch.nan)])

    def __call__(self, example: Sequence[WordIds]) -> Tensor:
        return self._outputs[self._rows.get(_key(example), -1)]


def _key(example: Sequence[WordIds]) -> bytes:
    return hashlib.blake2b(b"|".join(side.tobytes() for side in example), digest_size=16).digest()
