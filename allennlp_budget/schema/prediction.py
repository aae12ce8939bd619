from dataclasses import dataclass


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
