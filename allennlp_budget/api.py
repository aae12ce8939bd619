"""`load` and `Classifier`. This is the one place that knows both archives and exports."""

import json
import os
import reprlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from allennlp_budget.core.splitter import are_texts
from allennlp_budget.cores import usable_cores
from allennlp_budget.errors import InputError, shown
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.folder import Files
from allennlp_budget.inference.locating import archive_at, export_at
from allennlp_budget.inference.streaming import output_batches, predict_texts
from allennlp_budget.inference.tables import columns_of, lines_of, listed, with_one_type
from allennlp_budget.quiet import import_quietly
from allennlp_budget.schema.checks import checked_count
from allennlp_budget.schema.prediction import Prediction
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import MAX_TEXT_CHARACTERS, PAIR, Row
from allennlp_budget.schema.settings import Settings, settings_of


class Classifier:
    """A trained model with both dials. Get one from `load`."""

    def __init__(self, engine: Engine, threads: int | None = None) -> None:
        self._engine, self._threads = engine, threads

    def __repr__(self) -> str:
        engine, names = self._engine, self._engine.task.names
        kind = "archive" if engine.stored is None else "export"
        outputs = f"{len(names):,} {'labels' if engine.task.has_classes else 'target(s)'}"
        first = ", ".join([*map(reprlib.repr, names[:3]), *["..."] * (len(names) > 3)])
        known = f"{engine.dials.full_size:,} {'pieces' if engine.dials.pieces else 'words'}"
        task = engine.task.kind + " of pairs" * engine.task.pairs
        return f"<Classifier ({kind}): {task}, {outputs} ({first}), knows {known}>"

    @property
    def labels(self) -> list[str]:
        """The labels, or a regression's targets."""
        return list(self._engine.task.names)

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
        max_drop: float | None = None,
        max_error: float | Mapping[str, float] | None = None,
        min_recall: Mapping[str, float] | None = None,
        top_k: int | None = None,
        explain: bool = False,
        spans: bool = True,
    ) -> list[Prediction]:
        """One prediction for each text, or each (premise, hypothesis), in their order.

        `max_drop` takes the cheapest policy that is certified to lose no more points of accuracy.
        Under `max_error` the label is None where the model abstains, so that no more than this
        percentage of its answers, or of a label's, is wrong; of several labels, it leaves out the
        unsure ones. `min_recall` is label → percent: that label is given wherever it takes to catch
        so many of its texts.
        """
        if type(texts) is not list:
            texts = listed(texts, "predict")
        settings = settings_of(
            budget, max_words, vocab_size, selector, max_drop, max_error, top_k, explain, min_recall
        )
        return predict_texts(self._engine, self._checked(tuple(texts)), settings, spans)

    def __call__(
        self,
        batch: Any,
        budget: float | Literal["auto"] | None = None,
        *,
        vocab_size: int | None = None,
        max_words: int | None = None,
        selector: str | None = None,
        max_drop: float | None = None,
        max_error: float | Mapping[str, float] | None = None,
        min_recall: Mapping[str, float] | None = None,
        top_k: int | None = None,
        explain: bool = False,
        spans: bool = False,
    ) -> dict[str, Any]:
        """For Ray Data's `map_batches`: a batch's columns, with those of `classify` added."""
        settings = Settings(
            budget, max_words, vocab_size, selector, max_drop, max_error, top_k, explain, min_recall
        )
        records = [self._engine.record_of(line, settings) for line in lines_of(batch)]
        batches = output_batches(self._engine, records, settings, spans)
        outputs = [line for lines in batches for line in lines]
        if top_k or explain:
            outputs = [with_one_type(line, bool(top_k)) for line in outputs]
        return columns_of(batch, outputs)

    def __reduce__(self) -> tuple[Any, ...]:
        """An export travels with its files, so that another machine needs no copy of them."""
        if self._engine.stored is None:
            raise InputError("only an export can be sent to another process, and not an archive")
        return unpickled, (*self._engine.stored, self._threads or 1)

    def _checked(self, given: tuple[Any, ...]) -> tuple[str, ...]:
        """A pair's two sides in turn."""
        pairs = self._engine.task.pairs
        if not pairs and are_texts(given, MAX_TEXT_CHARACTERS):
            return given
        texts: list[str] = []
        for row, each in enumerate(given):
            if pairs and isinstance(each, tuple | list) and len(each) == len(PAIR):
                texts += Record.to_answer(dict(zip(PAIR, each, strict=True)), pairs).texts
            elif not pairs and isinstance(each, str):
                texts += Record.to_answer({"text": each}, pairs).texts
            else:
                wanted = "a (premise, hypothesis) pair" if pairs else "a string"
                raise InputError(f"texts[{row}] must be {wanted}, not {shown(each)}")
        return tuple(texts)


def load(model: str | os.PathLike[str], threads: int | None = None) -> Classifier:
    """Open the folder that `train` or `export` wrote, or a `model.tar.gz`.

    `threads` is how many cores a prediction may use. The default is all.
    """
    return Classifier(open_engine(model, threads), threads)


def open_engine(model: str | os.PathLike[str], threads: int | None = None) -> Engine:
    """Only an archive needs torch, and only an export ONNX Runtime."""
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"the model must be a path, not {shown(model)}")
    path = Path(model).expanduser()
    threads = None if threads is None else checked_count(threads, "threads")
    if (folder := export_at(path)) is not None:
        from allennlp_budget.inference.exported import load_engine

        engine, threads = load_engine(folder), threads or usable_cores()
    else:
        path = archive_at(path)
        import_quietly("components")
        from allennlp_budget.components.archive import model_in

        engine = model_in(path).engine()
    if threads is not None:
        engine.use_threads(threads)
    return engine


_UNPICKLED: dict[tuple[str, int], Classifier] = {}


def unpickled(manifest: Row, files: Files, threads: int) -> Classifier:
    """Pickles name this function. Ray unpickles for each task, so a worker keeps the latest."""
    from allennlp_budget.inference.exported import engine_from

    key = json.dumps(manifest), threads
    if key not in _UNPICKLED:
        engine = engine_from(manifest, files)
        engine.use_threads(threads)
        _UNPICKLED.clear()
        _UNPICKLED[key] = Classifier(engine, threads)
    return _UNPICKLED[key]
