from collections.abc import Iterable
from os import PathLike
from typing import Literal

from allennlp_budget.collector import collector_paused
from allennlp_budget.errors import InputError, shown
from allennlp_budget.files.records import PAIR, Record
from allennlp_budget.runtime.engine import Engine
from allennlp_budget.runtime.opening import open_engine
from allennlp_budget.runtime.prediction import Prediction
from allennlp_budget.runtime.streaming import predict_lines


class Classifier:
    """A trained model with both dials. Get one from `load`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @property
    def labels(self) -> list[str]:
        """The labels, or a regression's targets."""
        return list(self._engine.answers.names)

    @property
    def selectors(self) -> list[str]:
        return sorted(self._engine.dials.scorers)

    def predict(
        self,
        texts: Iterable[str] | Iterable[tuple[str, str]],
        budget: float | Literal["auto"] | None = None,
        *,
        vocab_size: int | None = None,
        max_words: int | None = None,
        selector: str | None = None,
        spans: bool = True,
    ) -> list[Prediction]:
        """One prediction for each text, or each (premise, hypothesis), in their order.

        It is faster without `spans`.
        """
        if isinstance(texts, str | bytes):
            raise InputError("predict takes a list of texts; put a single one in a list")
        settings = {
            "budget": budget,
            "vocab_size": vocab_size,
            "max_words": max_words,
            "selector": selector,
        }
        lines = (self._line(row, text) for row, text in enumerate(texts))
        with collector_paused():
            outputs = predict_lines(self._engine, lines, settings, spans)
            return [Prediction(**output) for output in outputs]

    def _line(self, row: int, text: object) -> Record:
        if not self._engine.is_pair and isinstance(text, str):
            return {"text": text}
        if self._engine.is_pair and isinstance(text, tuple | list) and len(text) == len(PAIR):
            return dict(zip(PAIR, text, strict=True))
        wanted = "a (premise, hypothesis) pair" if self._engine.is_pair else "a string"
        raise InputError(f"texts[{row}] must be {wanted}, not {shown(text)}")


def load(model: str | PathLike[str], threads: int | None = None) -> Classifier:
    """Open an exported folder, or an archive: a `model.tar.gz` or the folder that holds it.

    `threads` is how many cores a prediction may use. The default is all.
    """
    return Classifier(open_engine(model, threads))
