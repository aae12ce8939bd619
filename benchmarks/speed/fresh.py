"""What is measured in a fresh process, which runs this file. It imports little, to stay small."""

import json
import pickle
import signal
import sys
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

from benchmarks.harness.contender import Contender


def first_answer(contender: Contender, texts: list[str]) -> Iterator[float]:
    """The time of day at which it came. The other texts then bring memory to its peak."""
    classify = contender.open()
    classify(texts[:1])
    yield time.time()
    classify(texts)


def each_alone(contender: Contender, texts: list[str]) -> Iterator[float]:
    from benchmarks.harness.timing import single_seconds

    yield from single_seconds(contender.open(), texts)


def within_limit(contender: Contender | None, texts: list[str], limit: int) -> Iterator[float]:
    """Each text's best time, until one passes the limit. With no contender it is only split."""
    from allennlp_budget.core.words import split_words
    from benchmarks.harness.timing import seconds_of

    call: Callable[[list[str]], object] = lambda one: split_words(one[0]).forms  # noqa: E731
    call = contender.open() if contender else call
    call(["Warming up, à la 東京"])
    for text in texts:
        seconds: list[float] = []
        while len(seconds) < 3 and sum(seconds) < 0.2:
            signal.alarm(limit)  # Unhandled, it ends the process even inside compiled code.
            # A new first letter each time, so that no cache of words has seen it.
            seconds.append(seconds_of(call, ["xyz"[len(seconds)] + text]))
        yield min(seconds)
    signal.alarm(0)


if __name__ == "__main__":
    name, args, checkout = pickle.loads(Path(sys.argv[1]).read_bytes())
    if checkout:
        sys.path.insert(0, str(checkout))
        assert checkout in Path(str(import_module("allennlp_budget").__file__)).parents
    for found in globals()[name](*args):
        print(json.dumps(found), flush=True)
