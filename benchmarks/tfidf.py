"""The linear model that a user would pick instead."""

from collections.abc import Sequence

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from allennlp_budget.schema.records import Record
from benchmarks.timing import Classify


def tfidf_svm(train: Sequence[Record]) -> Classify:
    pipeline = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True),
        LinearSVC(C=0.5, random_state=0),
    )
    pipeline.fit([record["text"] for record in train], [record["label"] for record in train])
    return lambda lines: [
        {"label": label} for label in pipeline.predict([line["sentence"] for line in lines])
    ]
