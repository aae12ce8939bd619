"""Any number of labels for each example."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.schema.formats import Tagged
from allennlp_budget.schema.labels import MULTILABEL, LabelSet, known_spelling, label_of
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.tasks.class_task import Claims, ClassTask, Values
from allennlp_budget.schema.tasks.output_fields import names_above
from allennlp_budget.schema.tasks.task import Z_95, Codes, Logits, Measures


class StoredMultilabel(Tagged, tag=MULTILABEL):
    """A label's probability is the sigmoid of its logit plus its prior. It is given if that is
    above its threshold."""

    labels: list[str]
    pairs: bool
    priors: list[float]
    thresholds: list[float]

    def task(self) -> "Multilabel":
        return Multilabel(self.labels, self.pairs, self.priors, self.thresholds)


@dataclass(frozen=True)
class Multilabel(ClassTask):
    """A logit is evidence: a label's log-odds, less those that it has in any text. So a stage that
    knows nothing gives 0, and stages can be weighed and added as they are for one label.

    Codes have a column of 0 and 1 for each label. If any label is one that training never saw, a
    last column counts those.
    """

    priors: list[float] = field(default_factory=list)
    thresholds: list[float] = field(default_factory=list)

    kind, namespace, answer_field, is_exclusive = MULTILABEL, "several_labels", "labels", False
    metric = "micro_f1"
    titles = {"micro_f1": "Micro-F1", "macro_f1": "Macro-F1"}  # noqa: RUF012

    def __post_init__(self) -> None:
        object.__setattr__(self, "priors", self.priors or [0.0] * len(self.names))
        object.__setattr__(self, "thresholds", self.thresholds or [0.5] * len(self.names))
        if {len(self.priors), len(self.thresholds)} != {len(self.names)}:
            raise ValueError("each label needs one prior and one threshold")

    @cached_property
    def offsets(self) -> Logits:
        return np.array(self.priors, np.float32)

    @cached_property
    def cuts(self) -> Logits:
        return self.logits_for(np.array(self.thresholds))

    @staticmethod
    def names_in(labels: Sequence[LabelSet]) -> list[str]:
        return sorted(set(chain.from_iterable(labels)))

    def label_in(self, row: Row) -> LabelSet | None:
        given = row.get("label")
        if not isinstance(given, tuple):  # If it is one, a dataset reader has cleaned it.
            given = row.get("labels", given)
        if given is None:
            return None
        if isinstance(given, str):
            given = self._labels_in_cell(given)
        parts = given if isinstance(given, list | tuple) else [given]
        return self.spelled([*filter(None, (label_of({"label": each}) for each in parts))])

    def _labels_in_cell(self, cell: str) -> list[str]:
        """Split a string at each separator that is not inside one of the model's labels."""
        separator = re.compile(r"([;|\n,])")
        pieces = separator.split(cell)  # The separators are at the odd places.
        longest = max(len(separator.split(name)) for name in self.names)
        labels = []
        start = 0
        while start < len(pieces):
            for end in range(min(len(pieces), start + longest), start, -2):
                label = "".join(pieces[start:end])
                if known_spelling(label, self._columns) in self._columns:
                    break
            labels.append(label)
            start = end + 1
        return labels

    def spelled(self, label: Sequence[str]) -> LabelSet:
        return tuple(sorted({known_spelling(each, self._columns) for each in label}))

    def outcomes(self, labels: Sequence[Sequence[str]]) -> list[set[str]]:
        names = {name: known_spelling(name, self._columns) for name in set().union(*labels)}
        return [set(map(names.__getitem__, each)) for each in labels]

    def codes(self, labels: Sequence[Any]) -> Codes:
        width = len(self.names)
        codes = np.zeros((len(labels), width + 1), np.int16)
        for row, own in enumerate(self.outcomes(labels)):
            for name in own:
                codes[row, self._columns.get(name, width)] += 1
        return codes if codes[:, width].any() else codes[:, :width]

    def classes_of(self, label: LabelSet | None) -> set[str]:
        return set(label or ())

    def unseen(self, labels: Sequence[Sequence[str]]) -> Counter[str]:
        return Counter(name for own in self.outcomes(labels) for name in own - self._columns.keys())

    def answers(self, logits: Logits) -> Codes:
        return np.asarray(logits > self.cuts)

    def column(self, name: str, logits: Logits) -> list[Any] | None:
        if name == "labels":
            return names_above(logits, self.cuts, self.offsets, self.names)
        return super().column(name, logits)

    def ranks(self, logits: Logits) -> Logits:
        return logits + self.offsets

    def directions(self, logits: Logits) -> Logits:
        """The mean of the given labels' logits. If none is given, the likeliest one's."""
        is_given = self.answers(logits)
        none = np.flatnonzero(~is_given.any(1))
        is_given[none, self.ranks(logits[none]).argmax(1)] = True
        return np.asarray(is_given / is_given.sum(1, keepdims=True), np.float32)

    def label_for(self, wanted: Values) -> LabelSet:
        return tuple(sorted(self.names[place] for place in np.flatnonzero(wanted >= 0.5)))

    def probs(self, logits: Values) -> Values:
        return np.asarray(1 / (1 + np.exp(-(logits + self.offsets).clip(min=-80))))

    def logits_for(self, wanted: Values) -> Logits:
        own = wanted.astype(np.float64).clip(1e-9, 1 - 1e-9)
        return np.asarray(np.log(own / (1 - own)) - self.offsets, np.float32)

    def one_hot(self, codes: Codes) -> Logits:
        return np.asarray(codes[:, : len(self.names)], np.float32)

    def cross_entropy(self, logits: Values, wanted: Values) -> tuple[Values, Values]:
        odds = logits + self.offsets
        small = np.exp(-np.abs(odds))
        losses = np.maximum(odds, 0) + np.log1p(small) - wanted * odds
        return losses.sum(1), np.where(odds > 0, 1, small) / (1 + small) - wanted

    def claims(self, logits: Logits) -> Claims:
        rows, places = self.answers(logits).nonzero()
        return Claims(rows, places, logits[rows, places].astype(np.float64) + self.offsets[places])

    def log_odds(self, logits: Logits, places: NDArray[np.int64]) -> NDArray[np.float64]:
        return np.asarray(logits[:, places].astype(np.float64) + self.offsets[places])

    def expected(self, answers: Codes, wanted: Values) -> float:
        return float(self.measure(answers, wanted).mean())

    def tallies(self, answers: Codes, truths: Codes) -> Measures:
        right = (answers * truths[:, : answers.shape[1]]).sum(1)
        return np.column_stack([2 * right, answers.sum(1) + truths.sum(1)]).astype(np.float64)

    def measure(self, answers: Codes, truths: Codes) -> Measures:
        """Each text's influence on these texts' micro-F1: their mean is that, and their spread
        gives its standard error."""
        hits, sizes = self.tallies(answers, truths).T
        total = sizes.sum() or 1
        score = hits.sum() / total
        return np.asarray(score + (hits - score * sizes) * len(hits) / total)

    def scores(self, answers: Codes, truths: Codes, distinct: int | None = None) -> Row:
        """Macro-F1 is over the model's labels that the truth has. Intervals are by the delta
        method."""
        known = self.one_hot(truths)
        given, true = answers[:, known.any(0)], known[:, known.any(0)]
        hits, sizes = 2 * given * true, given + true
        each = hits.sum(0) / sizes.sum(0)
        macro = (each + (hits - each * sizes) * len(hits) / sizes.sum(0)).sum(1) / max(1, len(each))
        found: Row = {}
        for name, own in ("micro_f1", self.measure(answers, truths)), ("macro_f1", macro):
            score = float(own.mean())
            margin = Z_95 * float(own.std()) / (distinct or len(own)) ** 0.5
            found[name] = round(score, 12)
            found[f"{name}_interval"] = [max(0.0, score - margin), min(1.0, score + margin)]
        return found

    def further_scores(self, logits: Logits, truths: Codes) -> Row:
        """As in fastText, texts without any label do not count."""
        rows = np.flatnonzero(truths.any(1))
        is_right = truths[rows, self.ranks(logits[rows]).argmax(1)]
        return {"precision_at_1": float(is_right.sum() / max(1, len(rows)))}

    def shown(self, metric: float) -> str:
        return f"micro-F1 {metric:.1%}"

    def fitted(self, labels: Sequence[LabelSet]) -> "Multilabel":
        """A student keeps its teacher's priors, since a policy adds their logits."""
        if any(self.priors):
            return self
        counts = self.one_hot(self.codes(labels)).sum(0, dtype=np.float64)
        return replace(self, priors=np.log((counts + 0.5) / (len(labels) - counts + 0.5)).tolist())

    def stored(self) -> StoredMultilabel:
        return StoredMultilabel(self.names, self.pairs, self.priors, self.thresholds)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}
