from dataclasses import dataclass
from typing import Any

from msgspec import UNSET

from allennlp_budget.schema.rows import Row

_LINE_ORDER = (
    *("label", "probs", "value", "words_read", "words_total"),
    *("spans", "premise_spans", "hypothesis_spans", "stage"),
)


@dataclass(slots=True)
class Prediction:
    """The fields of an output line. Those that the model does not give are None."""

    words_read: int
    words_total: int
    label: str | None = None
    probs: dict[str, float] | None = None
    value: float | dict[str, float] | None = None
    spans: list[list[int]] | None = None
    premise_spans: list[list[int]] | None = None
    hypothesis_spans: list[list[int]] | None = None
    stage: str | None = None


def output_line(prediction: Prediction, record_id: Any = UNSET) -> Row:
    line = {} if record_id is UNSET else {"id": record_id}
    for name in _LINE_ORDER:
        if (value := getattr(prediction, name)) is not None:
            line[name] = value
    return line
