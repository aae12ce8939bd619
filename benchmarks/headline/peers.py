"""scikit-learn's TF-IDF and fastText, each with the best of a few settings on validation data."""

import pickle
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from allennlp_budget.atomic import atomic_path
from allennlp_budget.schema.records import Record
from benchmarks.headline.contender import Classify, fasttext_labels, fasttext_line

Trainings = Sequence[Sequence[Record]]
"""The training sets to try: for SST, its sentences and its phrases."""

_SEED = 1


def accuracy(classify: Classify, records: Sequence[Record]) -> float:
    pairs = zip(classify([each["text"] for each in records]), records, strict=True)
    return sum(label == record["label"] for label, record in pairs) / len(records)


def write_tfidf(path: Path, trainings: Trainings, valid: Sequence[Record]) -> None:
    def candidates() -> Iterator[Any]:
        # scikit-learn's own words, and ones that include single letters and punctuation.
        for train, words in product(trainings, (r"\b\w\w+\b", r"\w+|[^\w\s]")):
            tfidf = TfidfVectorizer(
                ngram_range=(1, 2), min_df=2, sublinear_tf=True, token_pattern=words
            )
            features = tfidf.fit_transform(each["text"] for each in train)
            for c in 0.1, 0.3, 1, 3:
                svm = LinearSVC(C=c, random_state=_SEED)
                yield make_pipeline(tfidf, svm.fit(features, [each["label"] for each in train]))

    best = max(candidates(), key=lambda each: accuracy(each.predict, valid))
    with atomic_path(path) as scratch:
        scratch.write_bytes(pickle.dumps(best))


def write_fasttext(
    path: Path, trainings: Trainings, valid: Sequence[Record], most_bytes: int | None = None
) -> None:
    """With `most_bytes`, it is pruned, retrained and quantised to fit."""
    import fasttext

    def candidates() -> Iterator[Any]:
        for train, epochs, rate in product(trainings, (5, 15), (0.2, 0.6)):
            with NamedTemporaryFile("w", encoding="utf-8") as file:
                file.writelines(
                    f"__label__{e['label']} {fasttext_line(e['text'])}\n" for e in train
                )
                file.flush()
                own = {"epoch": epochs, "lr": rate, "thread": 1, "verbose": 0}
                model = fasttext.train_supervised(
                    file.name, dim=20, wordNgrams=2, seed=_SEED, **own
                )
                if most_bytes:  # A kept row takes up to 27 bytes.
                    model.quantize(file.name, False, most_bytes // 27, True, qnorm=True, **own)
                yield model

    best = max(candidates(), key=lambda each: accuracy(fasttext_labels(each), valid))
    with atomic_path(path) as scratch:
        best.save_model(str(scratch))
