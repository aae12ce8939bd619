"""The linear model that a user would pick instead."""

from collections.abc import Sequence
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks import Task

# scikit-learn's words, except that each character of a script without spaces is one.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]{{2,}}"


def tfidf_model(task: Task, records: Sequence[Record], l2: float = 2.0) -> Any:
    """A pipeline from texts to the task's codes, on TF-IDF of 1-2-grams."""
    tfidf = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True, token_pattern=_WORD)
    codes = task.codes([each.label for each in records])
    return make_pipeline(tfidf, task.linear_model(l2)).fit(_texts(records), codes)


def tfidf_baseline(task: Task, train: Sequence[Record], valid: Sequence[Record]) -> float | None:
    """Its accuracy or MSE. None if no word repeats."""
    try:
        model = tfidf_model(task, train)
    except ValueError:
        return None
    truths = task.codes([each.label for each in valid])
    return float(task.measure(model.predict(_texts(valid)).reshape(truths.shape), truths).mean())


def _texts(records: Sequence[Record]) -> list[str]:
    return ["\n".join(each.texts) for each in records]
