"""Requests take turns at the model, in batches that last a few hundredths of a second."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice

from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import NO_SETTINGS, Settings
from allennlp_budget.serving.bending import Bending
from allennlp_budget.serving.heap import Heap
from allennlp_budget.serving.jobs import Job

Outcome = list[Row] | Exception

_BATCH_SECONDS = 0.05
# A batch's size is in characters. It starts small, and follows the speed of its settings.
_FIRST_SIZE, _MOST_SIZE, _SIZE_OF_A_TEXT = 500, 2**20, 30
_MOST_GROWTH = 2
_MOST_SETTINGS = 256


@dataclass
class _Request:
    job: Job
    future: "asyncio.Future[Outcome]"
    may_bend: bool
    settings: Settings
    arrived: float = field(default_factory=time.monotonic)
    outputs: list[Row] = field(default_factory=list)

    @property
    def kind(self) -> tuple[Settings, bool]:
        """Requests of one kind can share a batch."""
        return self.settings, self.job.with_spans


_Part = tuple[_Request, list[Record]]


class Batcher:
    """No request waits for company: an idle model takes it at once. Nor does one wait for the whole
    of a large one, whose rest goes to the back of the queue."""

    def __init__(self, engine: Engine, bending: Bending | None = None) -> None:
        self._engine, self._bending = engine, bending
        self._waiting: deque[_Request] = deque()
        self._sizes: dict[Settings, float] = {}
        self._thread, self._heap = ThreadPoolExecutor(1), Heap()
        self._worker: asyncio.Task[None] | None = None

    async def answer(self, job: Job) -> list[Row]:
        may_bend = (
            self._bending is not None
            and self._bending.applies_to(job.settings)
            and all(each.settings is NO_SETTINGS for each in job.records)
        )
        request = _Request(job, asyncio.get_running_loop().create_future(), may_bend, job.settings)
        self._waiting.append(request)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        outcome = await request.future
        if isinstance(outcome, Exception):
            raise outcome
        if may_bend:
            return [each | {"max_drop": request.settings.max_drop} for each in outcome]
        return outcome

    async def _work(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            self._waiting = deque(each for each in self._waiting if not each.future.done())
            if not self._waiting:  # Their clients have gone.
                return
            parts = self._next_batch()
            outcomes = await loop.run_in_executor(self._thread, self._timed, parts)
            for (request, _), outcome in zip(parts, outcomes, strict=True):
                if request.future.done():
                    continue
                if isinstance(outcome, Exception):
                    request.future.set_result(outcome)
                    continue
                request.outputs += outcome
                if len(request.outputs) < len(request.job.records):
                    self._waiting.append(request)
                else:
                    request.future.set_result(request.outputs)
            self._heap.trim_if_due()

    def _next_batch(self) -> list[_Part]:
        """From the first request in the queue, and others of its kind."""
        self._bend()
        first, parts, others = self._waiting[0], list[_Part](), []
        room = self._sizes.get(first.settings, _FIRST_SIZE)
        while self._waiting and room > 0:
            request, records = self._waiting.popleft(), list[Record]()
            if request.kind != first.kind:
                others.append(request)
                continue
            for record in islice(request.job.records, len(request.outputs), None):
                records.append(record)
                if (room := room - _size(record)) <= 0:
                    break
            parts.append((request, records))
        self._waiting.extendleft(reversed(others))
        return parts

    def _bend(self) -> None:
        """A request keeps the policy with which it starts."""
        fresh = [each for each in self._waiting if each.may_bend and not each.outputs]
        if self._bending and fresh:
            load = time.monotonic() - fresh[0].arrived, len(self._waiting) - 1
            bent = {own: self._bending.bent(own, *load) for own in {e.job.settings for e in fresh}}
            for each in fresh:
                each.settings = bent[each.job.settings]

    def _timed(self, parts: Sequence[_Part]) -> list[Outcome]:
        start, settings = time.monotonic(), parts[0][0].settings
        outcomes = self._outcomes(parts)
        size = sum(_size(record) for _, records in parts for record in records)
        fitting = size * _BATCH_SECONDS / max(time.monotonic() - start, 1e-6)
        usual = self._sizes.get(settings, _FIRST_SIZE)
        if len(self._sizes) >= _MOST_SETTINGS:
            self._sizes.clear()
        if size >= usual or size > fitting:  # A small, quick batch says little of a full one.
            self._sizes[settings] = max(1, min(fitting, _MOST_GROWTH * usual, _MOST_SIZE))
        return outcomes

    def _outcomes(self, parts: Sequence[_Part]) -> list[Outcome]:
        records = [record for _, own in parts for record in own]
        try:
            outputs = iter(self._engine.output_lines(records, *parts[0][0].kind))
        except Exception as error:
            # One request's fault must not fail the others.
            return [error] if len(parts) == 1 else [self._outcomes([each])[0] for each in parts]
        return [list(islice(outputs, len(own))) for _, own in parts]


def _size(record: Record) -> int:
    return _SIZE_OF_A_TEXT + sum(map(len, record.texts))
