"""What the warm classifier said of each whole training text, for its fragments to imitate."""

import torch
from more_itertools import chunked
from torch import Tensor

from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.fitting.linear_stage import LinearFit


def imitates_linear_stage(model: object) -> bool:
    if not isinstance(model, WordModel):
        return False
    return model.imitation.needs_teacher and model.imitation.linear_teacher > 0


@torch.no_grad()
def whole_text_outputs(model: WordModel, corpus: Corpus, linear: LinearFit | None) -> Tensor:
    """Give each example's logits, and then its representation.

    The logits may be mixed with those of a linear stage that had not seen the example.
    """
    model.eval()
    batches = chunked(corpus.words.split(), 4096)  # An even number keeps a pair's sides together.
    outputs = [model.represent_fragments(model.capped(texts)) for texts in batches]
    logits, representations = (torch.cat(each).float().cpu() for each in zip(*outputs, strict=True))
    if linear is not None and imitates_linear_stage(model):
        rows, held_out = linear.held_out
        share = model.imitation.linear_teacher
        warm = logits.numpy()
        if model.task.has_classes:
            task = model.task.of_classes
            probs = (1 - share) * task.probs(warm[rows]) + share * task.probs(held_out)
            warm[rows] = task.logits_for(probs)
        else:
            warm[rows] = (1 - share) * warm[rows] + share * held_out
    return torch.cat([logits, representations], dim=1)
