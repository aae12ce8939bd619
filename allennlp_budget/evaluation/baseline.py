"""The linear model that a user would pick instead."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from allennlp_budget.schema.records import Record, texts_of

# scikit-learn's words, except that each character of a script without spaces is one.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]{{2,}}"


def tfidf_baseline(train: Sequence[Record], valid: Sequence[Record]) -> float | None:
    """The accuracy or MSE of a linear model on TF-IDF of 1-2-grams. None if no word repeats."""
    tfidf = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True, token_pattern=_WORD)
    try:
        features = tfidf.fit_transform("\n".join(texts_of(each)) for each in train)
    except ValueError:
        return None
    held_out = tfidf.transform("\n".join(texts_of(each)) for each in valid)
    labels, truths = ([each["label"] for each in part] for part in (train, valid))
    if isinstance(labels[0], str):
        return float(LinearSVC(C=0.5, random_state=0).fit(features, labels).score(held_out, truths))
    values, wanted = (
        [[v for _, v in sorted(each.items())] for each in part] for part in (labels, truths)
    )
    answers = Ridge().fit(features, values).predict(held_out)
    return float(np.square(answers.reshape(len(wanted), -1) - wanted).mean())
