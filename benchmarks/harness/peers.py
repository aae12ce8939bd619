"""scikit-learn's TF-IDF and fastText, each with the best of a few settings on validation data."""

import pickle
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from importlib import metadata
from itertools import product
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from allennlp_budget.evaluation.baseline import tfidf_model
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks import task_over
from benchmarks.harness.cache import Cache
from benchmarks.harness.contender import Contender, fasttext_labels, fasttext_line
from benchmarks.harness.data import FEW, Example, examples, texts_of
from benchmarks.harness.scores import accuracy

TFIDF, FASTTEXT = "TF-IDF", "fastText"
_SEED = 1


def tfidf_pipeline(train: Sequence[Example], with_characters: bool = False) -> Any:
    """From texts to labels. With characters it is the SVM that `allennlp-budget train` prints."""
    records = [Record((text,), label) for text, label in train]
    task = task_over("classification", records)
    pipeline = tfidf_model(task, records, with_characters)
    pipeline[-1].classes_ = np.array(task.names)  # In place of their numbers.
    return pipeline


def tfidf(cache: Cache, data: str) -> Contender:
    def candidates() -> Iterator[Any]:
        for train in _trainings(cache, data):
            usual, labels = tfidf_pipeline(train), [each.label for each in train]
            # scikit-learn's own words, and ones that include single letters and punctuation.
            for words in r"\b\w\w+\b", r"\w+|[^\w\s]":
                vectorizer = clone(usual[0]).set_params(token_pattern=words)
                features = vectorizer.fit_transform(texts_of(train))
                for c in 0.1, 0.3, 1, 3:
                    svm = clone(usual[-1]).set_params(C=c, random_state=_SEED)
                    yield make_pipeline(vectorizer, svm.fit(features, labels))

    def make(path: Path) -> None:
        valid = examples(cache, data, "validation")
        best = max(candidates(), key=lambda each: accuracy(each.predict(texts_of(valid)), valid))
        path.write_bytes(pickle.dumps(best))

    return Contender("tfidf", cache.file("peers", f"{data}-tfidf.pickle", make))


def fasttext(
    cache: Cache,
    data: str,
    most_bytes: int | None = None,
    has_few_rows: bool = False,
    splits: bool = True,
) -> Contender:
    """With `most_bytes`, it is pruned, retrained and quantised to fit.

    Unless it `splits`, it learns from texts as they are, which is how datatrove gives them.
    """
    line_of = fasttext_line if splits else lambda text: " ".join(text.split())
    # Few texts for each of many labels take far longer to learn.
    is_slow = data == "clinc150" or has_few_rows
    grid = ((15, 50, 150), (0.2, 0.6, 1.0)) if is_slow else ((5, 15), (0.2, 0.6))

    def candidates() -> Iterator[Any]:
        from fasttext import train_supervised

        trainings = [examples(cache, data, FEW)] if has_few_rows else _trainings(cache, data)
        for train, (epochs, rate) in product(trainings, product(*grid)):
            with NamedTemporaryFile("w", encoding="utf-8") as file:
                file.writelines(f"__label__{e.label} {line_of(e.text)}\n" for e in train)
                file.flush()
                own = {"epoch": epochs, "lr": rate, "thread": 1, "verbose": 0}
                model = train_supervised(file.name, dim=20, wordNgrams=2, seed=_SEED, **own)
                if most_bytes:  # A kept row takes up to 27 bytes.
                    model.quantize(file.name, False, most_bytes // 27, True, qnorm=True, **own)
                yield model

    def make(path: Path) -> None:
        valid = examples(cache, data, "validation")
        lines = list(map(line_of, texts_of(valid)))
        best = max(candidates(), key=lambda m: accuracy(fasttext_labels(m, False)(lines), valid))
        best.save_model(str(path))

    kind = "-few" * has_few_rows + "-raw" * (not splits)
    name = f"{data}{kind}-fasttext.{'ftz' if most_bytes else 'bin'}"
    return Contender("fasttext", cache.file("peers", name, make))


def fasttext_program(cache: Cache) -> Path:
    """fastText's own command, compiled for this processor from its Python package's source."""

    def make(path: Path) -> None:
        wanted = f"fasttext=={metadata.version('fasttext')}"
        with TemporaryDirectory() as folder:
            pip = sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"
            subprocess.run([*pip, "--no-binary=fasttext", wanted], cwd=folder, check=True)
            shutil.unpack_archive(next(Path(folder).glob("*.tar.gz")), folder)
            flags = "-std=c++17", "-O3", "-funroll-loops", "-march=native", "-DNDEBUG", "-pthread"
            subprocess.run(
                ["c++", *flags, *Path(folder).glob("*/src/*.cc"), "-o", path], check=True
            )

    return cache.file("peers", "fasttext", make)


def _trainings(cache: Cache, data: str) -> list[list[Example]]:
    """Our model of SST learns from its phrases, so a peer may too."""
    return [examples(cache, data, part) for part in ["train", *["phrases"] * (data == "sst")]]
