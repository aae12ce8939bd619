"""One label for each example."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.schema.formats import Tagged
from allennlp_budget.schema.labels import CLASSIFICATION, known_spelling, label_of
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.tasks.class_task import Claims, ClassTask, Values
from allennlp_budget.schema.tasks.output_fields import best_names
from allennlp_budget.schema.tasks.task import Z_95, Codes, Logits, Measures

_RESAMPLES = 500


class StoredClassification(Tagged, tag=CLASSIFICATION):
    labels: list[str]
    pairs: bool

    def task(self) -> "Classification":
        return Classification(self.labels, self.pairs)


class Classification(ClassTask):
    """A label's code is its place among `names`. One that training never saw is below 0."""

    kind, namespace, answer_field, is_exclusive = CLASSIFICATION, "labels", "label", True
    metric = "accuracy"
    titles = {"accuracy": "Accuracy", "macro_f1": "Macro-F1"}  # noqa: RUF012

    @staticmethod
    def names_in(labels: Sequence[str]) -> list[str]:
        return sorted(set(labels))

    def label_in(self, row: Row) -> str | None:
        return label_of(row)

    def spelled(self, label: str) -> str:
        return known_spelling(label, self.names)

    def outcomes(self, labels: Sequence[str]) -> list[set[str]]:
        spellings = {label: self.spelled(label) for label in dict.fromkeys(labels)}
        return [{spellings[label]} for label in labels]

    def codes(self, labels: Sequence[str]) -> Codes:
        rows = {name: row for row, name in enumerate(self.names)}
        spellings = {label: self.spelled(label) for label in dict.fromkeys(labels)}
        rows |= {each: ~n for n, each in enumerate(spellings.values()) if each not in rows}
        return np.array([rows[spellings[label]] for label in labels], np.int64)

    def classes_of(self, label: str | None) -> set[str]:
        return set() if label is None else {label}

    def unseen(self, labels: Sequence[str]) -> Counter[str]:
        pairs = zip(labels, self.codes(labels).tolist(), strict=True)
        return Counter(label for label, code in pairs if code < 0)

    def answers(self, logits: Logits) -> Codes:
        return np.asarray(logits.argmax(1))

    def column(self, name: str, logits: Logits) -> list[Any] | None:
        return best_names(logits, self.names) if name == "label" else super().column(name, logits)

    def directions(self, logits: Logits) -> Logits:
        """The answer's logit, less the mean of the others'."""
        is_answer = logits.argmax(1)[:, None] == np.arange(len(self.names))
        return np.where(is_answer, 1, -1 / (len(self.names) - 1)).astype(np.float32)

    def label_for(self, wanted: Values) -> str:
        return self.names[int(wanted.argmax())]

    def probs(self, logits: Values) -> Values:
        powers = np.exp(logits - logits.max(1, keepdims=True))
        return np.asarray(powers / powers.sum(1, keepdims=True))

    def logits_for(self, wanted: Values) -> Logits:
        return np.asarray(np.log(wanted.clip(min=1e-30)), np.float32)

    def one_hot(self, codes: Codes) -> Logits:
        return np.asarray(codes[:, None] == np.arange(len(self.names)), np.float32)

    def cross_entropy(self, logits: Values, wanted: Values) -> tuple[Values, Values]:
        """A text whose label has no logit has no probabilities, and so no say."""
        gaps, shares = logits - logits.max(1, keepdims=True), wanted.sum(1)
        probs = np.exp(gaps)
        sums = probs.sum(1)
        probs *= (shares / sums)[:, None]
        return shares * np.log(sums) - np.einsum("tl,tl->t", wanted, gaps), probs - wanted

    def claims(self, logits: Logits) -> Claims:
        gaps = np.sort(logits.astype(np.float64), axis=1)
        others = np.exp(gaps[:, :-1] - gaps[:, -1:]).sum(1)
        return Claims(np.arange(len(logits)), logits.argmax(1), -np.log(others + 1e-300))

    def log_odds(self, logits: Logits, places: NDArray[np.int64]) -> NDArray[np.float64]:
        gaps = (logits - logits.max(1, keepdims=True)).astype(np.float64)
        powers = np.exp(gaps)
        others = powers.sum(1, keepdims=True) - powers[:, places]
        return np.asarray(gaps[:, places] - np.log(np.maximum(others, 1e-300)))

    def expected(self, answers: Codes, wanted: Values) -> float:
        return float(wanted[np.arange(len(answers)), answers].mean(dtype=np.float64))

    def measure(self, answers: Codes, truths: Codes) -> Measures:
        return np.asarray(answers == truths, np.float64)

    def scores(self, answers: Codes, truths: Codes, distinct: int | None = None) -> Row:
        """Macro-F1 is over the labels that the truth has."""
        found, codes = np.unique([truths, answers], return_inverse=True)
        pairs, counts = np.unique(codes.reshape(2, -1).T, axis=0, return_counts=True)
        accuracy = float(self.measure(answers, truths).mean())
        # Resampling the texts is drawing anew how often each (truth, answer) pair occurs.
        size = distinct or len(truths)
        draws = np.random.default_rng(0).multinomial(size, counts / len(truths), _RESAMPLES)
        own, *resampled = _macro_f1(pairs, np.vstack([counts, draws]), len(found)).tolist()
        return {
            "accuracy": accuracy,
            "accuracy_interval": _wilson(accuracy, size),
            "macro_f1": own,
            "macro_f1_interval": np.percentile(resampled, [2.5, 97.5]).tolist(),
        }

    def stored(self) -> StoredClassification:
        return StoredClassification(self.names, self.pairs)


def _macro_f1(pairs: NDArray[np.int64], counts: NDArray[np.int64], labels: int) -> NDArray[Any]:
    """One for each row of `counts`, which says how often each (truth, answer) pair occurs."""
    starts = labels * np.arange(len(counts))[:, None]

    def by_label(side: int, own: NDArray[np.int64]) -> NDArray[Any]:
        places = (starts + pairs[:, side]).ravel()
        return np.bincount(places, own.ravel(), labels * len(own)).reshape(-1, labels)

    true, right = by_label(0, counts), by_label(0, counts * (pairs[:, 0] == pairs[:, 1]))
    scores = 2 * right / np.maximum(true + by_label(1, counts), 1)
    return np.asarray(scores.sum(1) / (true > 0).sum(1))


def _wilson(share: float, count: int) -> list[float]:
    weight = Z_95**2 / count
    middle = (share + weight / 2) / (1 + weight)
    margin = Z_95 * (share * (1 - share) / count + weight / (4 * count)) ** 0.5 / (1 + weight)
    return [max(0.0, middle - margin), min(1.0, middle + margin)]
