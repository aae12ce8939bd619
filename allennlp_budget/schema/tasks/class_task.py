"""What the tasks of one label and of several share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.schema.labels import Label, Probs, known_spelling
from allennlp_budget.schema.tasks.output_fields import by_name
from allennlp_budget.schema.tasks.task import Codes, Logits, Task

Values = NDArray[Any]


class Claims(NamedTuple):
    """Each label that some answers give: whose it is, its place, and its log-odds."""

    rows: NDArray[np.int64]
    places: NDArray[np.int64]
    log_odds: NDArray[np.float64]


class ClassTask(Task):
    """Its outputs are labels, and each has a probability. An array of those is `wanted`."""

    has_classes, sign, loss_unit = True, "+", " points"
    is_exclusive: ClassVar[bool]
    """Whether a text has just one label, so that its probabilities sum to 1."""

    @property
    def of_classes(self) -> "ClassTask":
        return self

    @property
    def cuts(self) -> Logits | None:
        """The logit above which each label is given. With None, the highest one's is."""
        return None

    def column(self, name: str, logits: Logits) -> list[Any] | None:
        return by_name(self.probs(logits), self.names) if name == "probs" else None

    def likeliest(
        self, logits: Logits, count: int, favoured: Logits | None = None
    ) -> tuple[NDArray[np.int64], Values]:
        """Give the places of each text's likeliest labels, `favoured` first, and their probs."""
        ranks = self.ranks(logits if favoured is None else favoured)
        if count == 1:
            places = ranks.argmax(1)[:, None]
        else:
            places = np.ascontiguousarray((-ranks).argsort(axis=1, kind="stable")[:, :count])
        return places, np.take_along_axis(self.probs(logits), places, 1)

    def ranks(self, logits: Logits) -> Logits:
        """Numbers that put a text's labels in the order of their probabilities."""
        return logits

    def lost(self, metric: float, reference: float) -> float:
        return 100 * (reference - metric)

    def shown(self, metric: float) -> str:
        return f"{metric:.1%}"

    def as_probs(self, label: Label | None) -> Probs:
        return dict.fromkeys(sorted(self.classes_of(label)), 1.0)

    @classmethod
    def in_columns(cls, probs: Probs, columns: Mapping[str, int]) -> list[float]:
        """In a model's order. Of one label, what goes to those that it lacks is shared out."""
        row = [0.0] * len(columns)
        for label, share in probs.items():
            if (column := columns.get(known_spelling(label, columns))) is not None:
                row[column] += share
        total = (sum(row) if cls.is_exclusive else 0) or 1
        return [each / total for each in row]

    @abstractmethod
    def label_for(self, wanted: Values) -> Label:
        """From one text's probabilities."""

    @abstractmethod
    def probs(self, logits: Values) -> Values: ...

    @abstractmethod
    def logits_for(self, wanted: Values) -> Logits: ...

    @abstractmethod
    def one_hot(self, codes: Codes) -> Logits:
        """These labels or answers as probabilities, all 0 or 1."""

    @abstractmethod
    def cross_entropy(self, logits: Values, wanted: Values) -> tuple[Values, Values]:
        """Each text's cross-entropy, and its gradient along each logit."""

    @abstractmethod
    def claims(self, logits: Logits) -> Claims: ...

    @abstractmethod
    def log_odds(self, logits: Logits, places: NDArray[np.int64]) -> NDArray[np.float64]:
        """Give (texts, places): the log-odds that each text has each of these labels."""

    @abstractmethod
    def expected(self, answers: Codes, wanted: Values) -> float:
        """The metric, if these probabilities are true."""

    @abstractmethod
    def outcomes(self, labels: Sequence[Any]) -> list[set[str]]:
        """Each one's classes, as this task spells those that it has."""
