"""The linear model that a careful user of scikit-learn would build instead."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union

from allennlp_budget.core.fingerprints import fingerprint
from allennlp_budget.evaluation.folds import folds_of
from allennlp_budget.evaluation.plain_linear import linear_answers, linear_model
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks import Task
from allennlp_budget.schema.tasks.task import Measures

# scikit-learn's words, except that each character of a script without spaces is one.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]{{2,}}"
# Their n-grams take about 50 bytes for each character of the texts.
_MOST_CHARACTERS = 40_000_000
# And each label's SVM takes about a second for each 10 million.
_MOST_WORK = 500_000_000


class CharacterCounts(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """scikit-learn's `char_wb` 3-5-grams with `min_df=2`, but each word is spelt only once."""

    def fit(self, texts: Sequence[str], y: object = None) -> "CharacterCounts":
        self.fit_transform(texts)
        return self

    def fit_transform(self, texts: Sequence[str], y: object = None) -> Any:
        self.runs_ = CountVectorizer(analyzer="char_wb", ngram_range=(3, 5))
        counts = self._counts(texts, self.runs_.fit_transform)
        self.kept_ = np.flatnonzero(counts.getnnz(0) >= 2)
        return counts[:, self.kept_]

    def transform(self, texts: Sequence[str]) -> Any:
        return self._counts(texts, self.runs_.transform)[:, self.kept_]

    @staticmethod
    def _counts(texts: Sequence[str], spell: Any) -> Any:
        # The empty word is there so that texts without any still have a vocabulary.
        words = CountVectorizer(analyzer=lambda text: ["", *text.split()], dtype=np.float32)
        return words.fit_transform(texts) @ spell(words.get_feature_names_out()).astype(np.float32)


def tfidf_model(task: Task, records: Sequence[Record], with_characters: bool = False) -> Any:
    """A pipeline from texts to the task's codes, on TF-IDF of 1-2-grams and perhaps characters."""
    word = _WORD if any(map(re.compile(_WORD).search, texts_in(records))) else r"\S"
    features = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True, token_pattern=word)
    if with_characters:
        characters = make_pipeline(CharacterCounts(), TfidfTransformer(sublinear_tf=True))
        features = make_union(features.set_params(min_df=1), characters)
    codes = task.codes([each.label for each in records])
    return make_pipeline(features, linear_model(task, l2=2)).fit(texts_in(records), codes)


def baseline_of(task: Task, train: Sequence[Record]) -> Any:
    return tfidf_model(task, train, _has_characters(task, train))


def baseline_name(task: Task, train: Sequence[Record]) -> str:
    if _has_characters(task, train):
        return "A linear model on TF-IDF of words and characters (an SVM)"
    return "A linear model on TF-IDF"


def baseline_score(task: Task, train: Sequence[Record], valid: Sequence[Record]) -> float | None:
    """The task's metric. None if no word repeats."""
    try:
        return float(_measures(task, train, valid).mean())
    except ValueError:
        return None


def cross_validated_score(task: Task, records: Sequence[Record]) -> float | None:
    """On the folds that the linear stage has. None if one leaves too little to learn from."""
    folds = folds_of(
        [fingerprint(each.texts) for each in records], [str(each.label) for each in records]
    )
    measures = []
    for fold in np.unique(folds):
        train, valid = (
            [records[at] for at in np.flatnonzero(own).tolist()]
            for own in (folds != fold, folds == fold)
        )
        try:
            measures.append(_measures(task, train, valid))
        except ValueError:
            return None
    return float(np.concatenate(measures).mean())


def _measures(task: Task, train: Sequence[Record], valid: Sequence[Record]) -> Measures:
    model = baseline_of(task, train)
    truths = task.codes([each.label for each in valid])
    return task.measure(linear_answers(task, model, texts_in(valid), truths), truths)


def _has_characters(task: Task, train: Sequence[Record]) -> bool:
    size = sum(len(text) for each in train for text in each.texts)
    is_small = size <= _MOST_CHARACTERS and size * len(task.names) <= _MOST_WORK
    return task.has_classes and is_small


def texts_in(records: Sequence[Record]) -> list[str]:
    return ["\n".join(each.texts) for each in records]
