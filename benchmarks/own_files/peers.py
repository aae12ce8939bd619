"""What else learns from unlabelled texts, or from an encoder that it does not tune."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import LinearSVC

from benchmarks.harness.cache import Cache
from benchmarks.harness.data import Example, examples, texts_of
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy
from benchmarks.own_files.draws import Draw

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_MODEL2VEC = "model2vec==0.13.0", "skeletoken<0.7", "transformers<5.4", "datasets>=4"


def lsa_labels(run: Run, draw: Draw, texts: list[str]) -> list[str]:
    """LSA of all the draw's texts, and an SVM. Validation data picks the number of dimensions."""
    valid, found = examples(run.cache, run.data, "validation"), []
    for dim in 25, 50, 100, 200:
        steps = TfidfVectorizer(sublinear_tf=True), TruncatedSVD(dim, random_state=0), Normalizer()
        lsa = make_pipeline(*steps).fit(texts_of(draw.labelled + draw.others))
        svm = LinearSVC().fit(lsa.transform(texts_of(draw.labelled)), _labels(draw.labelled))
        found.append(make_pipeline(lsa, svm))
    best = max(found, key=lambda each: accuracy(each.predict(texts_of(valid)), valid))
    return list(best.predict(texts))


def regression_labels(run: Run, draw: Draw, texts: list[str]) -> list[str]:
    """A logistic regression on MiniLM's sentence vectors, with C chosen on three folds."""
    name = f"{draw.name}-{draw.seed}"
    model = LogisticRegressionCV(Cs=[1, 10, 100], cv=3, max_iter=300, scoring="accuracy")
    model.fit(_sentence_vectors(run.cache, name, texts_of(draw.labelled)), _labels(draw.labelled))
    return list(model.predict(_sentence_vectors(run.cache, f"{run.data}-{run.part}", texts)))


def model2vec_labels(run: Run, draw: Draw, texts: list[str]) -> list[str]:
    """It needs a later transformers than AllenNLP can take, so it has a folder of packages."""

    def install(folder: Path) -> None:
        pip = sys.executable, "-m", "pip", "install", "--quiet", "--target", str(folder)
        subprocess.run([*pip, *_MODEL2VEC], check=True)

    def make(path: Path) -> None:
        packages = run.cache.file("peers", "model2vec", install)
        job = {"encoder": MINILM, "train": draw.labelled, "texts": texts, "seed": draw.seed}
        script = Path(__file__).with_name("in_model2vec.py")
        subprocess.run(
            [sys.executable, script, packages.with_name("model2vec-vectors"), path],
            input=json.dumps(job).encode(),
            env=os.environ | {"PYTHONPATH": str(packages)},
            check=True,
        )

    name = f"{draw.name}-{draw.seed}-{run.part}-model2vec.json"
    return list(json.loads(run.cache.file("peers", name, make).read_bytes()))


def _sentence_vectors(cache: Cache, name: str, texts: list[str]) -> Any:
    def make(path: Path) -> None:
        import torch
        from transformers import AutoModel, AutoTokenizer

        tokenizer, model = AutoTokenizer.from_pretrained(MINILM), AutoModel.from_pretrained(MINILM)
        order, found = np.argsort(list(map(len, texts))), np.zeros((len(texts), 384), np.float32)
        for rows in np.array_split(order, len(texts) // 16 + 1):
            own = [texts[row] for row in rows]
            given = tokenizer(own, padding=True, truncation=True, return_tensors="pt")
            with torch.inference_mode():
                states = model(**given).last_hidden_state * given["attention_mask"][..., None]
            found[rows] = torch.nn.functional.normalize(states.sum(1)).numpy()
        with path.open("wb") as file:
            np.save(file, found)

    return np.load(cache.file("peers", f"{name}-minilm.npy", make))


def _labels(given: Sequence[Example]) -> list[str]:
    return [each.label for each in given]
