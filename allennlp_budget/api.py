import json
from collections.abc import Iterable
from os import PathLike
from typing import Any, Literal

from allennlp_budget.collector import collector_paused
from allennlp_budget.errors import InputError, shown
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.opening import open_engine
from allennlp_budget.inference.streaming import predict_lines
from allennlp_budget.inference.tables import check_is_list, columns_of, lines_of
from allennlp_budget.schema.prediction import Prediction
from allennlp_budget.schema.records import SETTINGS, Record
from allennlp_budget.schema.rows import PAIR


class Classifier:
    """A trained model with both dials. Get one from `load`."""

    def __init__(self, engine: Engine, threads: int | None = None) -> None:
        self._engine, self._threads = engine, threads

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
        check_is_list(texts, "predict")
        settings = dict(zip(SETTINGS, (budget, max_words, vocab_size, selector), strict=True))
        lines = (self._line(row, text) for row, text in enumerate(texts))
        with collector_paused():
            outputs = predict_lines(self._engine, lines, settings, spans)
            return [Prediction(**output) for output in outputs]

    def __call__(
        self,
        batch: Any,
        budget: float | Literal["auto"] | None = None,
        *,
        vocab_size: int | None = None,
        max_words: int | None = None,
        selector: str | None = None,
        spans: bool = False,
    ) -> dict[str, list[Any]]:
        """For Ray Data's `map_batches`: from input lines' columns to those of `classify`."""
        settings = dict(zip(SETTINGS, (budget, max_words, vocab_size, selector), strict=True))
        return columns_of(list(predict_lines(self._engine, lines_of(batch), settings, spans)))

    def __reduce__(self) -> tuple[Any, ...]:
        """An export travels with its files, so that another machine needs no copy of them."""
        if self._engine.stored is None:
            raise InputError("only an export can be sent to another process, and not an archive")
        return _received, (*self._engine.stored, self._threads or 1)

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
    return Classifier(open_engine(model, threads), threads)


_RECEIVED: dict[tuple[str, int], Classifier] = {}


def _received(manifest: dict[str, Any], files: dict[str, bytes], threads: int) -> Classifier:
    """Ray unpickles its callable for each task, so a worker keeps the latest."""
    from allennlp_budget.inference.exported import engine_from

    key = json.dumps(manifest), threads
    if key not in _RECEIVED:
        engine = engine_from(manifest, files)
        engine.use_threads(threads)
        _RECEIVED.clear()
        _RECEIVED[key] = Classifier(engine, threads)
    return _RECEIVED[key]
