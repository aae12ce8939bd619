"""What held-out texts settle once the network has learned: the join, and the thresholds."""

from collections.abc import Callable

import numpy as np

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.readers.units import batch_of_words
from allennlp_budget.components.selectors.corpus import Corpus
from allennlp_budget.core.batch import Fragments
from allennlp_budget.evaluation.thresholds import with_thresholds
from allennlp_budget.schema.tasks.multilabel import Multilabel
from allennlp_budget.schema.tasks.task import Codes, Logits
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
    model.join.fit(model.task.of_classes, *_outputs(model, model.joined().parts, validation))


def fit_thresholds(model: BudgetedModel, validation: HeldOut | None) -> None:
    if isinstance(model.task, Multilabel) and validation is not None:
        joined = model.eval().joined()
        [logits], truths = _outputs(model, lambda fragments: [joined(fragments)], validation)
        model.task = with_thresholds(model.task, logits, truths)


def _outputs(
    model: BudgetedModel, logits_of: Callable[[Fragments], list[Logits]], validation: HeldOut
) -> tuple[list[Logits], Codes]:
    """For the whole texts of all the workers."""
    whole = model.dials().fragmenter(budget=1)
    own = [
        (logits_of(model.batch_of(batch).cut(whole)), batch["label"].cpu().numpy())  # type: ignore[union-attr]
        for batch in validation
        if batch["label"] is not None
    ]
    parts, labels = zip(*(each for shard in workers.from_each(own) for each in shard), strict=True)
    return list(map(np.concatenate, zip(*parts, strict=True))), np.concatenate(labels)
