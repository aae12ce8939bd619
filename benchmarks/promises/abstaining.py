"""CLINC150: how much is answered under `max_error`, and how unsure the out-of-scope queries are."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from sklearn.metrics import roc_auc_score

from allennlp_budget import Prediction, load
from benchmarks.harness.data import examples, texts_of
from benchmarks.harness.default import default_model
from benchmarks.harness.peers import tfidf_pipeline
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy, are_right

_MAX_ERROR = 2


def abstaining(run: Run) -> Rows:
    held_out, rows = run.held_out(), {}
    strange = texts_of(examples(run.cache, run.data, f"out_of_scope_{run.part}"))
    texts, count = texts_of(held_out) + strange, len(held_out)
    for name, is_frozen in ("No encoder", False), ("Frozen MiniLM", True):
        model = load(default_model(run, is_frozen), 1)
        whole = model.predict(texts, spans=False)
        answers = model.predict(texts, max_error=_MAX_ERROR, spans=False)
        labels = [each.label for each in answers[:count]]
        given = sum(each is not None for each in labels)
        rows[name] = {
            "accuracy": accuracy([each.label for each in whole[:count]], held_out),
            "answers": given / count,
            "error": 1 - sum(are_right(labels, held_out)) / given,
            "auroc": _auroc(list(map(_confidence, whole)), count),
            "strange_answers": fmean(each.label is not None for each in answers[count:]),
        }
    scores = run.cache.score(f"svm {run.part}", lambda: _svm(run, texts), default_model(run))
    labels, best = scores
    own = {"accuracy": accuracy(labels[:count], held_out), "auroc": _auroc(best, count)}
    return rows | {"Word-and-character SVM, its best score": own}


def _svm(run: Run, texts: list[str]) -> tuple[list[str], list[float]]:
    pipeline = tfidf_pipeline(examples(run.cache, run.data, "train"), with_characters=True)
    return pipeline.predict(texts).tolist(), pipeline.decision_function(texts).max(1).tolist()


def _confidence(answer: Prediction) -> float:
    return max((answer.probs or {}).values())


def _auroc(confidences: Sequence[float], in_scope: int) -> float:
    return float(roc_auc_score(np.arange(len(confidences)) < in_scope, confidences))
