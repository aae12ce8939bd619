"""One against the rest, by scikit-learn and by fastText. Validation data tunes each of them."""

import json
import pickle
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score, precision_recall_curve
from sklearn.preprocessing import MultiLabelBinarizer

from allennlp_budget.evaluation.baseline import tfidf_model
from allennlp_budget.evaluation.plain_linear import linear_model
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks import task_over
from benchmarks.harness.contender import Classify, fasttext_line
from benchmarks.harness.data import Example, examples, texts_of
from benchmarks.harness.run import Run

_SEED = 1


def f1_scores(answers: Any, truths: list[Example]) -> dict[str, float]:
    """By scikit-learn, in percent."""
    binarizer = MultiLabelBinarizer().fit([*answers, *(each.label for each in truths)])
    true, given = (binarizer.transform(own) for own in ([each.label for each in truths], answers))
    own = np.flatnonzero(true.any(0))
    return {
        "micro_f1": 100 * f1_score(true, given, average="micro"),
        "macro_f1": 100 * f1_score(true, given, labels=own, average="macro"),
    }


def svm(run: Run) -> Classify:
    def make(path: Path) -> None:
        train, valid = (examples(run.cache, run.data, part) for part in ("train", "validation"))
        records = [Record((text,), tuple(label)) for text, label in train]
        task = task_over("multilabel", records)
        pipeline = tfidf_model(task, records, with_characters=True)
        features = pipeline[0].transform(texts_of(train))

        def candidates() -> Iterator[tuple[Any, ...]]:
            for c in 0.05, 0.1, 0.3:
                codes = task.codes([each.label for each in train])
                model = linear_model(task, 1 / c).fit(features, codes)
                scores = model.decision_function(pipeline[0].transform(texts_of(valid)))
                yield pipeline[0], model, task.names, _thresholds(scores, task.names, valid)

        best = max(candidates(), key=lambda each: _merit(_svm_labels(*each), valid))
        path.write_bytes(pickle.dumps(best))

    path = run.cache.file("peers", f"{run.data}-svm.pickle", make)
    return _svm_labels(*pickle.loads(path.read_bytes()))


def fasttext(run: Run) -> Classify:
    """With one threshold, which fastText applies itself."""
    import fasttext

    def make(folder: Path) -> None:
        train, valid = (examples(run.cache, run.data, part) for part in ("train", "validation"))

        def candidates() -> Iterator[tuple[Any, float]]:
            for epochs, rate in product((5, 15), (0.1, 0.3, 0.6)):
                own = {"epoch": epochs, "lr": rate, "thread": 1, "verbose": 0, "loss": "ova"}
                model = fasttext.train_supervised(
                    file.name, dim=20, wordNgrams=2, seed=_SEED, **own
                )
                yield from ((model, threshold) for threshold in (0.1, 0.15, 0.2, 0.3, 0.4))

        with NamedTemporaryFile("w", encoding="utf-8") as file:
            for text, label in train:
                print(*(f"__label__{each}" for each in label), fasttext_line(text), file=file)
            file.flush()
            model, threshold = max(candidates(), key=lambda e: _merit(_fasttext_labels(*e), valid))
        folder.mkdir()
        model.save_model(str(folder / "model.bin"))
        (folder / "threshold.json").write_text(json.dumps(threshold))

    folder = run.cache.file("peers", f"{run.data}-fasttext", make)
    threshold = json.loads((folder / "threshold.json").read_text())
    return _fasttext_labels(fasttext.load_model(str(folder / "model.bin")), threshold)


def _thresholds(scores: NDArray[Any], names: list[str], valid: list[Example]) -> NDArray[Any]:
    """Each label's best for its F1."""
    found = []
    for name, own in zip(names, scores.T, strict=True):
        precision, recall, cuts = precision_recall_curve([name in e.label for e in valid], own)
        found.append(cuts[(precision * recall / (precision + recall + 1e-9))[:-1].argmax()])
    return np.array(found)


def _merit(classify: Classify, valid: list[Example]) -> float:
    return sum(f1_scores(classify(texts_of(valid)), valid).values())


def _svm_labels(features: Any, model: Any, names: list[str], thresholds: Any) -> Classify:
    own = np.array(names)
    return lambda texts: [
        own[row].tolist()
        for row in model.decision_function(features.transform(texts)) >= thresholds
    ]


def _fasttext_labels(model: Any, threshold: float) -> Classify:
    return lambda texts: [
        [each.removeprefix("__label__") for each in labels]
        for labels in model.predict(list(map(fasttext_line, texts)), -1, threshold)[0]
    ]
