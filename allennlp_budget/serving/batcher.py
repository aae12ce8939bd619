"""Requests that arrive while the model is busy go through it together."""

import asyncio
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.rows import Row
from allennlp_budget.serving.heap import Heap
from allennlp_budget.serving.jobs import Job

Outcome = list[Row] | Exception

# A batch closes at either of these, so that the first request in it does not wait long.
_BATCH_TEXTS = 1024
_BATCH_BYTES = 2**20


class Batcher:
    """No request waits for company: an idle model takes it at once."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._waiting: deque[tuple[Job, asyncio.Future[Outcome]]] = deque()
        self._thread, self._heap = ThreadPoolExecutor(1), Heap()
        self._worker: asyncio.Task[None] | None = None

    async def answer(self, job: Job) -> list[Row]:
        future: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self._waiting.append((job, future))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        outcome = await future
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def _work(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            jobs, futures = zip(*self._next_batch(), strict=True)
            outcomes = await loop.run_in_executor(self._thread, self._outcomes, jobs)
            for future, outcome in zip(futures, outcomes, strict=True):
                if not future.done():
                    future.set_result(outcome)
            self._heap.trim_if_due()

    def _next_batch(self) -> list[tuple[Job, asyncio.Future[Outcome]]]:
        """The oldest request, and others that have its settings."""
        first, batch, others = self._waiting[0][0], [], []
        texts = size = 0
        while self._waiting and texts < _BATCH_TEXTS and size < _BATCH_BYTES:
            job, _ = each = self._waiting.popleft()
            if (job.settings, job.with_spans) == (first.settings, first.with_spans):
                batch.append(each)
                texts, size = texts + len(job.records), size + job.size
            else:
                others.append(each)
        self._waiting.extendleft(reversed(others))
        return batch

    def _outcomes(self, jobs: Sequence[Job]) -> list[Outcome]:
        records = [record for job in jobs for record in job.records]
        try:
            outputs = iter(self._engine.output_lines(records, jobs[0].settings, jobs[0].with_spans))
        except Exception as error:
            # One request's fault must not fail the others.
            return [error] if len(jobs) == 1 else [self._outcomes([job])[0] for job in jobs]
        return [list(islice(outputs, len(job.records))) for job in jobs]
