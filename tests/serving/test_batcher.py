import asyncio
import mmap
import platform
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from allennlp_budget.api import open_engine
from allennlp_budget.errors import InputError
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings
from allennlp_budget.serving.batcher import Batcher
from allennlp_budget.serving.bending import Bending
from allennlp_budget.serving.jobs import Job


def job_of(texts, budget=None):
    return Job([Record((each,)) for each in texts], Settings(budget), True, False)


def answers_and_batches(requests, seconds_for_a_text=0):
    batches, clock = [], SimpleNamespace(now=0)

    def predict(records, settings, with_spans):
        batches.append("".join(each.texts[0] for each in records))
        clock.now += seconds_for_a_text * len(records)
        if "!" in batches[-1]:
            raise InputError("no")
        return list(batches[-1].upper())

    async def ask_all():
        batcher = Batcher(SimpleNamespace(output_lines=predict))
        jobs = (job_of(*each) for each in requests)
        return await asyncio.gather(*map(batcher.answer, jobs), return_exceptions=True)

    own = SimpleNamespace(monotonic=lambda: clock.now)
    with mock.patch("allennlp_budget.serving.batcher.time", own):
        return asyncio.run(ask_all()), batches


def test_waiting_requests_with_the_same_settings_share_a_batch():
    answers, batches = answers_and_batches([("ab", 1), ("c", 0.2), ("d", 1), ("", 1), ("e", 0.2)])
    assert answers == [["A", "B"], ["C"], ["D"], [], ["E"]]
    assert batches == ["abd", "ce"]


def test_a_small_request_does_not_wait_for_the_whole_of_a_large_one():
    large = "abcd" * 64
    answers, batches = answers_and_batches([(large, 1), ("x", 1), ("y", 0.2)], 0.01)
    assert answers == [list(large.upper()), ["X"], ["Y"]]
    assert (batches[1][0], batches[2]) == ("x", "y")
    assert max(map(len, batches[1:])) <= 6  # A twentieth of a second.


def test_a_quick_model_s_batches_grow():
    _, batches = answers_and_batches([("a" * 256, 1)] * 8, 1e-6)
    assert max(map(len, batches)) > 500


def test_one_request_s_fault_does_not_fail_its_batch():
    (first, faulty, last), _ = answers_and_batches([("a", 1), ("!", 1), ("b", 1)])
    assert (first, type(faulty), last) == (["A"], InputError, ["B"])


def test_a_long_queue_moves_along_the_frontier_and_an_empty_one_moves_back(export_path):
    engine = open_engine(export_path)
    cheapest = engine.frontier.within(2).max_drop

    async def drops(batcher, *jobs):
        answers = await asyncio.gather(*map(batcher.answer, jobs))
        return [line.get("max_drop", "untouched") for [line] in answers]

    async def ask():
        batcher, plain = Batcher(engine, Bending(engine, 2, max_queue=20)), job_of(["superb"])
        promised = replace(plain, settings=Settings(max_drop=0))
        assert await drops(batcher, plain) == [0]
        found = await drops(batcher, *[plain] * 11, job_of(["w1"], 1), promised)
        assert found == [cheapest] * 11 + ["untouched"] * 2
        assert await drops(batcher, plain) == [0]

    assert 0 < cheapest <= 2
    asyncio.run(ask())


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's heap is trimmed")
def test_the_holes_that_a_batch_leaves_in_the_heap_go_back_to_the_system():
    kept = []

    def predict(*_):
        blocks = [b"x" * 50_000 for _ in range(2000)]
        kept.extend(blocks[::-20])
        return [resident_bytes()]

    async def ask():
        batcher = Batcher(SimpleNamespace(output_lines=predict))
        [during] = await batcher.answer(job_of("a"))
        return during - resident_bytes()

    assert asyncio.run(ask()) > 50e6
