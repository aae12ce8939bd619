"""Any number of lines through an engine, in batches and in order."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice

from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.records import Record

_BATCH_TEXTS = 2048
_BATCH_CHARACTERS = 2**21


def predict_lines(
    engine: Engine, lines: Iterable[Record], settings: Record, with_spans: bool = True
) -> Iterator[Record]:
    """Memory holds a batch for each thread, however many lines there are."""
    batches = _batches(lines)
    firsts = list(islice(batches, min(2, engine.batches_at_once))) or [[]]
    if len(firsts) == 1:  # Bad settings are refused even if there is no line.
        for batch in chain(firsts, batches):
            yield from engine.predict(batch, settings, with_spans)
        return
    pending: deque[Future[list[Record]]] = deque()
    with ThreadPoolExecutor(engine.batches_at_once) as pool:
        for batch in chain(firsts, batches):
            pending.append(pool.submit(engine.predict, batch, settings, with_spans))
            while pending and (len(pending) > engine.batches_at_once or pending[0].done()):
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def _batches(lines: Iterable[Record]) -> Iterator[list[Record]]:
    batch, characters = [], 0
    for line in lines:
        batch.append(line)
        for value in line.values():
            if isinstance(value, str):
                characters += len(value)
        if len(batch) == _BATCH_TEXTS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
