"""The last step of training: how much say each part of a joined model has."""

import numpy as np

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.readers.units import batch_of_words
from allennlp_budget.components.selectors.corpus import Corpus
from allennlp_budget.training import workers
from allennlp_budget.training.held_out import HeldOut

_TRAINING_TEXTS = 200


def fit_join(model: BudgetedModel, corpus: Corpus, validation: HeldOut | None) -> None:
    if model.join is None:
        return
    whole, texts = model.eval().dials().fragmenter(budget=1), corpus.sample(_TRAINING_TEXTS)
    words = [[corpus.forms[row] for row in text.tolist()] for text in texts]
    fragments = batch_of_words(words, texts, model.cutting.unit, 1).cut(whole)
    linear, network = model.joined().light().parts(fragments)
    model.join.start(linear, network, len(corpus.labels))
    if validation is None:
        return
    joined = model.joined()
    own = [
        (joined.parts(model.batch_of(batch).cut(whole)), batch["label"].cpu().numpy())  # type: ignore[union-attr]
        for batch in validation
        if batch["label"] is not None
    ]
    parts, labels = zip(*(each for shard in workers.from_each(own) for each in shard), strict=True)
    model.join.fit(list(map(np.concatenate, zip(*parts, strict=True))), np.concatenate(labels))
