"""Any number of texts through an engine, in batches and in order.

Batches do not depend on the number of threads, and so neither do the answers.
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import accumulate, chain, islice
from typing import Any, TypeVar

from allennlp_budget.collector import collector_paused
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.prediction import Prediction
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import Settings

_BATCH_TEXTS = 2048
# Fewer objects than this seldom wake the garbage collector.
_FEW_TEXTS = 64

T = TypeVar("T")
U = TypeVar("U")
Answers = tuple[list[Prediction], list[Any] | None]
"""A batch's predictions, and any ids."""


def predict_texts(
    engine: Engine, texts: tuple[str, ...], settings: Settings, with_spans: bool
) -> list[Prediction]:
    """A pair's two sides come in turn."""
    if len(texts) <= _FEW_TEXTS and sum(map(len, texts)) <= engine.batch_characters:
        return engine.answer(texts, settings, with_spans)
    with collector_paused():
        parts = in_order(
            lambda part: engine.answer(part, settings, with_spans),
            _parts(texts, 1 + engine.task.pairs, _batch_size(engine, settings)),
            engine.batches_at_once,
        )
        return list(chain.from_iterable(parts))


def predictions_for(
    engine: Engine, records: Iterable[Record], settings: Settings, with_spans: bool = True
) -> Iterator[Prediction]:
    return chain.from_iterable(_answered(engine.predict, engine, records, settings, with_spans))


def answered_batches(
    engine: Engine, records: Iterable[Record], settings: Settings, with_spans: bool
) -> Iterator[Answers]:
    """Give each batch's predictions, with its records' ids."""

    def answer(batch: Sequence[Record], settings: Settings, with_spans: bool) -> Answers:
        return engine.predict(batch, settings, with_spans), [record.id for record in batch]

    return _answered(answer, engine, records, settings, with_spans)


def answered_blocks(
    engine: Engine, blocks: Iterable[list[str]], settings: Settings, with_spans: bool
) -> Iterator[Answers]:
    """Do the same for single texts that have nothing else, and so need no record."""
    return in_order(
        lambda texts: (engine.answer(texts, settings, with_spans), None),
        (part for each in blocks for part in _parts(tuple(each), 1, _batch_size(engine, settings))),
        engine.batches_at_once,
    )


def output_batches(
    engine: Engine, records: Iterable[Record], settings: Settings, with_spans: bool = True
) -> Iterator[list[Row]]:
    return _answered(engine.output_lines, engine, records, settings, with_spans)


def _answered(
    answer: Callable[[Sequence[Record], Settings, bool], U],
    engine: Engine,
    records: Iterable[Record],
    settings: Settings,
    with_spans: bool,
) -> Iterator[U]:
    engine.cascade(settings)  # Bad settings are refused even if there is no record.
    return in_order(
        lambda batch: answer(batch, settings, with_spans),
        _batches(records, _batch_size(engine, settings)),
        engine.batches_at_once,
    )


def in_order(work: Callable[[T], U], batches: Iterator[T], threads: int) -> Iterator[U]:
    """Memory holds two batches for each thread, however many there are."""
    firsts = list(islice(batches, min(2, threads)))
    if len(firsts) < 2:
        yield from map(work, chain(firsts, batches))
        return
    pending: deque[Future[U]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for batch in chain(firsts, batches):
            pending.append(pool.submit(work, batch))
            while pending and (len(pending) >= 2 * threads or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:  # After Ctrl-C, only the batches that have begun are finished.
        pool.shutdown(cancel_futures=True)


def _batch_size(engine: Engine, settings: Settings) -> int:
    """Give a batch's characters. To explain an answer takes up to 34 more."""
    return engine.batch_characters // (64 if settings.explain else 1)


def _parts(texts: tuple[str, ...], sides: int, most_characters: int) -> Iterator[tuple[str, ...]]:
    """The same batches as `_batches` makes, with no step in Python for each text."""
    if len(texts) <= _BATCH_TEXTS and sum(map(len, texts)) < most_characters:
        yield texts
        return
    start, ends = 0, [0, *accumulate(map(len, texts))][::sides]
    while start < len(ends) - 1:
        end = min(start + _BATCH_TEXTS, bisect_left(ends, ends[start] + most_characters, start))
        yield texts[start * sides : end * sides]
        start = end


def _batches(records: Iterable[Record], most_characters: int) -> Iterator[list[Record]]:
    batch, characters = [], 0
    for record in records:
        batch.append(record)
        for text in record.texts:
            characters += len(text)
        if len(batch) == _BATCH_TEXTS or characters >= most_characters:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
