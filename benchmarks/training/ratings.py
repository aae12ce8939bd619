"""A regression of SST's sentences on their five ratings, beside scikit-learn's ridge."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error, r2_score
from sklearn.pipeline import make_pipeline

from allennlp_budget import load
from allennlp_budget.components.readers.corpora import SstTreesReader
from benchmarks.harness.data import Example, texts_of, write
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.timing import COMMAND, process_cost


def ratings(run: Run) -> Rows:
    train = _sentences("train")
    held_out = _sentences(run.part)
    ridge = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True), Ridge())
    ridge.fit(texts_of(train), [each.label for each in train])
    rows = {"Ridge on TF-IDF": _scores(ridge.predict(texts_of(held_out)), held_out)}
    for flags in ["--linear"], []:
        with TemporaryDirectory() as folder:
            data = Path(folder, "a.jsonl")
            write(data, train)
            command = "train", data, "--task", "regression", "--seed", run.seed, *flags
            process_cost(*COMMAND, *command, "-o", Path(folder, "run"))
            answers = load(Path(folder, "run")).predict(texts_of(held_out))
        rows[" ".join(["train", *flags])] = _scores([each.value for each in answers], held_out)
    return rows


def _sentences(part: str) -> list[Example]:
    records = SstTreesReader(classes=5).without_labels(f"sst:{part}")
    return [Example(each.texts[0], float(str(each.label))) for each in records]


def _scores(values: Sequence[Any], held_out: list[Example]) -> dict[str, float]:
    truths = [each.label for each in held_out]
    return {
        "mse": mean_squared_error(truths, values),
        "r2": r2_score(truths, values),
        "correlation": float(np.corrcoef(truths, values)[0, 1]),
    }
