"""The last step of training: the model's frontier, from its validation texts."""

from collections.abc import Sequence

import numpy as np
import torch

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.predictors.engine import engine_of
from allennlp_budget.components.selectors.corpus import Corpus
from allennlp_budget.core.packed import Packed
from allennlp_budget.evaluation.promises.certifying import frontier_of
from allennlp_budget.schema.frontier_format import packed
from allennlp_budget.schema.records import Record
from allennlp_budget.training.progress import counted


def usual_share(corpus: Corpus, unknown_row: int) -> float:
    """Of a new text's words that will be known. By Good and Turing, new words come about as often
    as those that the corpus has once."""
    words = Packed.of([side for example in corpus.examples for side in example]).values
    counts = np.bincount(words, minlength=unknown_row + 1)
    unknown, counts[unknown_row] = counts[unknown_row], 0
    return float(1 - (unknown + (counts == 1).sum()) / max(1, len(words)))


def frontiers(model: BudgetedModel, corpus: Corpus, valid: Sequence[Record]) -> list[torch.Tensor]:
    """As the archive stores them: its own, and one without any frozen encoder."""
    seen = {tuple(side.tobytes() for side in example) for example in corpus.examples}
    valid = [
        each
        for each in valid
        if tuple(side.tobytes() for side in model.lexicon.read(each.texts).split()) not in seen
    ]
    found = [b"", b""]
    for light in range(1 + (model.frozen_encoder is not None)):
        with counted("Certifying", 100) as report:
            frontier = frontier_of(engine_of(model, bool(light)), valid, report)
        found[light] = packed(frontier.stored)
    return [torch.tensor(list(each), dtype=torch.uint8) for each in found]
