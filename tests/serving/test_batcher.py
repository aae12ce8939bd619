import asyncio
import mmap
import platform
from pathlib import Path
from types import SimpleNamespace

import pytest

from allennlp_budget.errors import InputError
from allennlp_budget.schema.settings import Settings
from allennlp_budget.serving.batcher import Batcher
from allennlp_budget.serving.jobs import Job


def answers_and_batches(requests):
    batches = []

    def predict(lines, settings, with_spans):
        batches.append("".join(lines))
        if "!" in lines:
            raise InputError("no")
        return [line.upper() for line in lines]

    async def ask_all():
        batcher = Batcher(SimpleNamespace(output_lines=predict))
        jobs = [Job(list(lines), Settings(b), True, False, 1) for lines, b in requests]
        return await asyncio.gather(*map(batcher.answer, jobs), return_exceptions=True)

    return asyncio.run(ask_all()), batches


def test_waiting_requests_with_the_same_settings_share_a_batch():
    answers, batches = answers_and_batches([("ab", 1), ("c", 0.2), ("d", 1), ("", 1), ("e", 0.2)])
    assert answers == [["A", "B"], ["C"], ["D"], [], ["E"]]
    assert batches == ["abd", "ce"]


def test_a_batch_is_bounded():
    _, batches = answers_and_batches([("a" * 256, 1)] * 5)
    assert list(map(len, batches)) == [1024, 256]


def test_one_request_s_fault_does_not_fail_its_batch():
    (first, faulty, last), _ = answers_and_batches([("a", 1), ("!", 1), ("b", 1)])
    assert (first, type(faulty), last) == (["A"], InputError, ["B"])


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
        [during] = await batcher.answer(Job(["a"], Settings(), True, False, 1))
        return during - resident_bytes()

    assert asyncio.run(ask()) > 50e6
