from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from more_itertools import constrained_batches

from allennlp_budget.errors import InputError, shown
from allennlp_budget.files.records import PAIR, Record
from allennlp_budget.quiet import import_plugin
from allennlp_budget.runtime.backend import Backend
from allennlp_budget.runtime.prediction import Prediction

_BATCH_TEXTS = 512
_BATCH_CHARACTERS = 2**21


class Classifier:
    """A trained model with both dials. Get one from `load`."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    @property
    def labels(self) -> list[str]:
        """The labels, or a regression's targets."""
        return list(self._backend.outputs)

    @property
    def selectors(self) -> list[str]:
        return list(self._backend.selectors)

    def predict(
        self,
        texts: Iterable[str] | Iterable[tuple[str, str]],
        budget: float | None = None,
        *,
        vocab_size: int | None = None,
        max_words: int | None = None,
        selector: str | None = None,
    ) -> list[Prediction]:
        """One prediction for each text, or each (premise, hypothesis), in their order."""
        if isinstance(texts, str | bytes):
            raise InputError("predict takes a list of texts; put a single one in a list")
        settings = {
            "budget": budget,
            "vocab_size": vocab_size,
            "max_words": max_words,
            "selector": selector,
        }
        lines = (self._line(row, text) for row, text in enumerate(texts))
        return [Prediction(**output) for output in predict_lines(self._backend, lines, settings)]

    def _line(self, row: int, text: object) -> Record:
        if not self._backend.is_pair and isinstance(text, str):
            return {"text": text}
        if self._backend.is_pair and isinstance(text, tuple | list) and len(text) == len(PAIR):
            return dict(zip(PAIR, text, strict=True))
        wanted = "a (premise, hypothesis) pair" if self._backend.is_pair else "a string"
        raise InputError(f"texts[{row}] must be {wanted}, not {shown(text)}")


def load(model: str | PathLike[str]) -> Classifier:
    """Open an archive: a `model.tar.gz`, or the folder that training left it in."""
    return Classifier(open_backend(model))


def open_backend(model: str | PathLike[str]) -> Backend:
    path = Path(model).expanduser()
    path = path / "model.tar.gz" if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"{path}: there is no such model; train one with `allennlp-budget train`")
    import_plugin()
    from allennlp_budget.predictors.archive_backend import ArchiveBackend

    return ArchiveBackend(path)


def predict_lines(backend: Backend, lines: Iterable[Record], settings: Record) -> Iterator[Record]:
    """Stream the outputs. Memory holds one batch, however many lines there are."""
    backend.predict([], settings)  # Bad settings are refused even if there is no line.
    for batch in constrained_batches(lines, _BATCH_CHARACTERS, _BATCH_TEXTS, _size, strict=False):
        yield from backend.predict(batch, settings)


def _size(line: Record) -> int:
    return sum(len(value) for value in line.values() if isinstance(value, str))
