"""What the warm classifier said of each whole training text, for its fragments to imitate."""

import hashlib
from collections.abc import Sequence

import torch
from more_itertools import chunked, flatten
from torch import Tensor

from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.core.lexicon import WordIds


def imitates_linear_stage(model: object) -> bool:
    imitation = model.imitation if isinstance(model, WordModel) else None
    return bool(imitation and imitation.needs_teacher and imitation.linear_teacher)


def whole_text_outputs(model: WordModel, corpus: Corpus, linear: Tensor | None) -> Tensor:
    """Each example's logits, and then its representation.

    `linear` has the linear stage's logits from fits that had not seen the example.
    """
    model.eval()
    with torch.no_grad():
        batches = (list(flatten(batch)) for batch in chunked(corpus.examples, 4096))
        outputs = [model.represent_fragments(model.capped(batch)) for batch in batches]
    logits, representations = (torch.cat(each).cpu() for each in zip(*outputs, strict=True))
    if linear is not None and imitates_linear_stage(model):
        task, share = model.task.of_classes, model.imitation.linear_teacher
        own, other = (task.probs(each.float().numpy()) for each in (logits, linear))
        logits = torch.from_numpy(task.logits_for(own + share * (other - own)))
    return torch.cat([logits, representations], dim=1)


class WarmAnswers:
    """Finds an example's outputs by its words, since a loader may read in any order."""

    def __init__(self, corpus: Corpus, outputs: Tensor) -> None:
        self._rows = {_key(example): row for row, example in enumerate(corpus.examples)}
        # The last row is for a text that the corpus lacks, which a random reader can give.
        self._outputs = torch.cat([outputs, torch.full_like(outputs[:1], torch.nan)])

    def __call__(self, example: Sequence[WordIds]) -> Tensor:
        return self._outputs[self._rows.get(_key(example), -1)]


def _key(example: Sequence[WordIds]) -> bytes:
    return hashlib.blake2b(b"|".join(side.tobytes() for side in example), digest_size=16).digest()
