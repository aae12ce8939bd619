"""32 clients on loopback for a minute, each with one review in a request."""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from allennlp_budget import load
from allennlp_budget.components.readers.labelled_texts import read_records
from benchmarks.table import markdown_table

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
) -> list[str]:
    tally, turns, start, memory = Tally(), cycle(jobs), time.perf_counter(), []
    clients = asyncio.gather(*(client(port, turns, start + seconds, tally) for _ in range(CLIENTS)))
    for _ in range(6):
        await asyncio.sleep(seconds / 6)
        [size] = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        memory.append(f"{int(size) * 1024 / 1e6:.0f}")
    await clients
    requests = len(tally.latencies)
    return [
        f"{requests:,}",
        f"{tally.outcomes[False]:,}",
        f"{requests / (time.perf_counter() - start):,.0f}",
        *(f"{1000 * each:.0f}" for each in np.percentile(tally.latencies, [50, 99])),
        ", ".join(memory),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", help="a folder with auto")
    parser.add_argument("--data", default="imdb:test")
    parser.add_argument("--seconds", type=float, default=60)
    args = parser.parse_args()
    texts = [each["text"] for each in read_records(args.data)]
    totals = [each.words_total for each in load(args.export).predict(texts, "auto", spans=False)]
    command = [sys.executable, "-m", "allennlp_budget.commands.main", "serve", args.export]
    rows = []
    for budget in "auto", 0.2, 1:
        lines = ({"id": row, "text": text, "budget": budget} for row, text in enumerate(texts))
        jobs = [
            (json.dumps(each).encode(), (each["id"], totals[row])) for row, each in enumerate(lines)
        ]
        with subprocess.Popen([*command, "--port", "0"], stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                port = int(server.stdout.readline().rpartition(b":")[2])
                figures = asyncio.run(under_load(port, server.pid, jobs, args.seconds))
            finally:
                server.terminate()
        rows.append([str(budget), *figures])
    header = "Requests", "Lost or wrong", "Requests/s", "p50, ms", "p99, ms", "MB, at each sixth"
    print(markdown_table(["Budget", *header], rows))


if __name__ == "__main__":
    main()
