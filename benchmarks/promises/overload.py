"""A transformer's server, offered three times what its best policy can serve.

Requests arrive at random times, whether or not the earlier ones have been answered.
"""

import asyncio
import json
import subprocess
import time
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.harness.contender import Contender
from benchmarks.harness.data import Example, texts_of
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy, percentiles
from benchmarks.harness.timing import COMMAND, speeds
from benchmarks.transformers.tuned import certified_export

_TIMES, _POINTS = 3, (3, 5)


def overload(run: Run) -> Rows:
    path, held_out = certified_export(run), run.held_out()
    best = Contender("ours", path, max_drop=0).open()
    capacity = speeds({"": (best, texts_of(held_out[:256]))}, 3)[""]["texts_per_second"]
    sent = [held_out[n % len(held_out)] for n in range(int(_TIMES * capacity * run.flags.seconds))]
    alone = {"accuracy": accuracy(best(texts_of(sent)), sent), "requests_per_second": capacity}
    rows = {"The best policy, with no server": alone}
    for name, flags, own in (
        ("The best policy", [], {"max_drop": 0}),
        *((f"`--under-load {each}`", ["--under-load", str(each)], {}) for each in _POINTS),
    ):
        command = [*COMMAND, "serve", str(path), "--port", "0", "--threads", "1", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                assert process.stdout
                port = int(process.stdout.readline().rpartition(b":")[2])
                rows[name] = asyncio.run(_offered(port, sent, own, _TIMES * capacity))
            finally:
                process.terminate()
    return rows


async def _offered(
    port: int, sent: Sequence[Example], settings: Any, rate: float
) -> dict[str, Any]:
    dues = time.perf_counter() + np.random.default_rng(0).exponential(1 / rate, len(sent)).cumsum()
    calls = []
    for each, due in zip(sent, dues.tolist(), strict=True):
        await asyncio.sleep(due - time.perf_counter())
        calls.append(asyncio.create_task(_ask(port, {"text": each.text} | settings, due)))
    found = zip(await asyncio.gather(*calls), sent, strict=True)
    served = [(answer, seconds, e) for (answer, seconds), e in found if "label" in answer]
    answers, seconds, truths = zip(*served, strict=True)
    return {
        "requests_per_second": rate,
        "refusals": len(sent) - len(served),
        **percentiles(seconds),
        "accuracy": accuracy([each["label"] for each in answers], truths),
        "mean_drop": fmean(each.get("max_drop", 0) for each in answers),
    }


async def _ask(port: int, request: Any, due: float) -> tuple[Any, float]:
    body = json.dumps(request).encode()
    head = f"POST /classify HTTP/1.0\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(head.encode() + body)
    answer = json.loads((await reader.read()).partition(b"\r\n\r\n")[2])
    writer.close()
    return answer, time.perf_counter() - due
