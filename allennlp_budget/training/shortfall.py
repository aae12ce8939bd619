"""Whether a finished model is far behind a plain linear one, and why."""

import logging
from collections.abc import Mapping
from typing import Any

import torch
from more_itertools import flatten
from sklearn.feature_extraction.text import TfidfTransformer

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.readers.fields import label_in, words_in
from allennlp_budget.components.readers.units import batch_of_words
from allennlp_budget.components.selectors.corpus import Corpus, counts_of
from allennlp_budget.training import workers
from allennlp_budget.training.held_out import HeldOut

logger = logging.getLogger(__name__)

# Far behind is this many points of accuracy, or this share of the MSE, and beyond the noise.
_POINTS, _SHARE_OF_MSE, _STANDARD_ERRORS = 0.03, 0.2, 2
_TRAINING_TEXTS = 200


def shortfall(
    model: BudgetedModel, corpus: Corpus, validation: HeldOut | None, metrics: Mapping[str, Any]
) -> dict[str, str]:
    """A "warning" to add to the run's `metrics`, or nothing."""
    task = model.task
    scores = (metrics.get(f"{kind}validation_{task.metric}@1.0") for kind in ("", "best_"))
    ours = next((each for each in scores if each is not None), None)
    if validation is None or ours is None or len(set(map(repr, corpus.labels))) < 2:
        return {}
    own = [
        (list(map(model.lexicon.look_up, words_in(each).values())), task.spelled(label_in(each)))
        for each in validation.iter_instances()
    ]
    examples, labels = map(list, zip(*flatten(workers.from_each(own)), strict=True))
    tfidf = TfidfTransformer(sublinear_tf=True)
    peer = task.linear_model(2).fit(
        tfidf.fit_transform(corpus.word_counts()), task.codes(corpus.labels), corpus.weights()
    )
    truths = task.codes(labels)
    features = tfidf.transform(counts_of(examples, corpus.rows))
    measures = task.measure(task.linear_answers(peer, features, truths), truths)
    theirs, noise = float(measures.mean()), float(measures.std()) / len(measures) ** 0.5
    far = _POINTS if task.has_classes else _SHARE_OF_MSE * theirs

    def is_behind(score: float) -> bool:
        gap = theirs - score if task.has_classes else score - theirs
        return gap > max(far, _STANDARD_ERRORS * noise)

    if not is_behind(ours):
        return {}
    trained = _on_training_texts(model, corpus)
    cause = (
        f"Even on its own training texts it has {task.shown(trained)}, so it has not learned "
        'enough: raise num_epochs and lr, or leave them "auto"'
        if is_behind(trained)
        else f"On its own training texts it has {task.shown(trained)}, so it has learned them by "
        "heart: give it more texts or word vectors, or let `allennlp-budget train` choose a config"
    )
    warning = (
        f"This model is far behind a linear one on words' TF-IDF: {task.shown(ours)} against "
        f"{task.shown(theirs)} on whole validation texts. {cause}"
    )
    logger.warning(warning)
    return {"warning": warning}


@torch.no_grad()
def _on_training_texts(model: BudgetedModel, corpus: Corpus) -> float:
    step = -(-len(corpus.examples) // _TRAINING_TEXTS)
    texts = list(flatten(corpus.examples[::step]))
    words = [[corpus.forms[row] for row in text.tolist()] for text in texts]
    batch = batch_of_words(words, texts, model.cutting.unit, len(model.sides))
    logits = model.eval().joined()(batch.cut(model.dials().fragmenter(budget=1)))
    task = model.task
    return float(task.measure(task.answers(logits), task.codes(corpus.labels[::step])).mean())
