"""Any number of records through an engine, in batches and in order."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice

from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.prediction import Prediction, output_line
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import Settings

_BATCH_TEXTS = 2048
_BATCH_CHARACTERS = 2**21


def predictions_for(
    engine: Engine, records: Iterable[Record], settings: Settings, with_spans: bool = True
) -> Iterator[Prediction]:
    for _, predictions in _answered(engine, records, settings, with_spans):
        yield from predictions


def output_lines_for(
    engine: Engine, records: Iterable[Record], settings: Settings, with_spans: bool = True
) -> Iterator[Row]:
    for batch, predictions in _answered(engine, records, settings, with_spans):
        yield from map(output_line, predictions, (each.id for each in batch))


def _answered(
    engine: Engine, records: Iterable[Record], settings: Settings, with_spans: bool
) -> Iterator[tuple[list[Record], list[Prediction]]]:
    """Memory holds a batch for each thread, however many records there are."""

    def answered(batch: list[Record]) -> tuple[list[Record], list[Prediction]]:
        return batch, engine.predict(batch, settings, with_spans)

    engine.cascade(settings)  # Bad settings are refused even if there is no record.
    batches = _batches(records)
    firsts = list(islice(batches, min(2, engine.batches_at_once)))
    if len(firsts) < 2:
        yield from map(answered, chain(firsts, batches))
        return
    pending: deque[Future[tuple[list[Record], list[Prediction]]]] = deque()
    with ThreadPoolExecutor(engine.batches_at_once) as pool:
        for batch in chain(firsts, batches):
            pending.append(pool.submit(answered, batch))
            while pending and (len(pending) > engine.batches_at_once or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch, characters = [], 0
    for record in records:
        batch.append(record)
        for text in record.texts:
            characters += len(text)
        if len(batch) == _BATCH_TEXTS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
