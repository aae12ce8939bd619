"""32 clients on loopback, each with one review in a request."""

import asyncio
import json
import re
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from typing import Any

from allennlp_budget import load
from benchmarks.harness.data import texts_of
from benchmarks.harness.default import default_folder
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import percentiles
from benchmarks.harness.timing import COMMAND

CLIENTS = 32


@dataclass
class Tally:
    latencies: list[float] = field(default_factory=list)
    outcomes: Counter[bool] = field(default_factory=Counter)
    """Whether an answer came, with status 200 and its request's id and count of words."""


async def client(port: int, jobs: Iterator[tuple[bytes, Any]], end: float, tally: Tally) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    while (start := time.perf_counter()) < end:
        body, wanted = next(jobs)
        head = f"POST /classify HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        writer.write(head.encode() + body)
        header = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 30)
        [size] = re.findall(rb"content-length: (\d+)", header)
        answer = json.loads(await reader.readexactly(int(size)))
        tally.latencies.append(time.perf_counter() - start)
        found = answer.get("id"), answer.get("words_total")
        tally.outcomes[header.startswith(b"HTTP/1.1 200") and found == wanted] += 1
    writer.close()


async def under_load(
    port: int, pid: int, jobs: Sequence[tuple[bytes, Any]], seconds: float
) -> dict[str, Any]:
    tally, turns, start, memory = Tally(), cycle(jobs), time.perf_counter(), []
    clients = asyncio.gather(*(client(port, turns, start + seconds, tally) for _ in range(CLIENTS)))
    for _ in range(6):
        await asyncio.sleep(seconds / 6)
        [size] = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        memory.append(int(size) * 1024 / 1e6)
    await clients
    return {
        "requests": len(tally.latencies),
        "failures": tally.outcomes[False],
        "requests_per_second": len(tally.latencies) / (time.perf_counter() - start),
        **percentiles(tally.latencies),
        "memory_mb": memory,
    }


def server(run: Run) -> Rows:
    export, texts, rows = default_folder(run), texts_of(run.held_out()), {}
    totals = [each.words_total for each in load(export).predict(texts, "auto", spans=False)]
    command = [*COMMAND, "serve", str(export), "--port", "0"]
    for budget in "auto", 0.2, 1:
        jobs = [
            (json.dumps({"id": row, "text": text, "budget": budget}).encode(), (row, totals[row]))
            for row, text in enumerate(texts)
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                assert process.stdout
                port = int(process.stdout.readline().rpartition(b":")[2])
                figures = under_load(port, process.pid, jobs, run.flags.seconds)
                rows[f"Budget {budget}"] = asyncio.run(figures)
            finally:
                process.terminate()
    return rows
