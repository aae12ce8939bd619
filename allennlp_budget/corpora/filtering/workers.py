"""Shards side by side, in a process for each core. With few shards, each gets several threads."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import Any

from allennlp_budget.corpora.filtering.journal import Counts
from allennlp_budget.corpora.filtering.work import Plan, Report, Task, work_on
from allennlp_budget.errors import InputError
from allennlp_budget.inference.engine import Engine

LEAST_BYTES = 2**22
"""Less than this is done before a further process has started."""
_SECONDS_BETWEEN_REPORTS = 0.2

OpenEngine = Callable[[int], Engine]
"""Opens the model for so many threads. It must be picklable."""

_worker: dict[str, Any] = {}


def finished(
    tasks: Sequence[Task],
    plan: Plan,
    engine: Engine,
    open_engine: OpenEngine,
    cores: int,
    report: Report,
) -> Iterator[tuple[Task, Counts]]:
    """Give each task as it ends. The largest go first, so that the cores end together."""
    sizes = {task.name: task.path.stat().st_size for task in tasks}
    processes = min(cores, len(tasks))
    if processes < 2 or sum(sizes.values()) < LEAST_BYTES:
        yield from ((task, work_on(task, plan, engine, report)) for task in tasks)
        return
    context = multiprocessing.get_context("spawn")  # A fork could inherit a library's held lock.
    done_bytes, is_stopped = context.Value("q", 0), context.Event()
    start = plan, open_engine, cores // processes, done_bytes, is_stopped
    waiting = iter(sorted(tasks, key=lambda task: -sizes[task.name]))
    running: dict[Future[Counts], Task] = {}
    reported = 0
    with ProcessPoolExecutor(processes, context, _start, start) as pool:
        try:
            while True:
                for task in islice(waiting, 2 * processes - len(running)):
                    running[pool.submit(_work, task)] = task
                if not running:
                    return
                ended, _ = wait(running, _SECONDS_BETWEEN_REPORTS, FIRST_COMPLETED)
                so_far = done_bytes.value
                report(so_far - reported)
                reported = so_far
                yield from ((running.pop(future), future.result()) for future in ended)
        except BrokenProcessPool:
            raise InputError(
                "a worker was killed, perhaps for memory; run this again, with fewer --threads"
            ) from None
        finally:
            is_stopped.set()


def _start(plan: Plan, open_engine: OpenEngine, threads: int, done: Any, is_stopped: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent stops its workers itself.
    threading.Thread(target=_end_with_parent, daemon=True).start()

    def report(count: int) -> None:
        if is_stopped.is_set():
            raise KeyboardInterrupt
        with done.get_lock():
            done.value += count

    _worker.update(plan=plan, engine=open_engine(threads), report=report)


def _end_with_parent() -> None:
    """An orphan would go on writing while the next run did."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _work(task: Task) -> Counts:
    return work_on(task, **_worker)
