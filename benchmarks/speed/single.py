"""One text at a time."""

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness.data import texts_of
from benchmarks.harness.peers import FASTTEXT, TFIDF
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.timing import seconds_of
from benchmarks.speed.entries import LINEAR, STOCK, contenders

_ROWS = STOCK, TFIDF, FASTTEXT, "Export, budget 1", LINEAR, "Auto, max drop 0.5"


def one_text(run: Run) -> Rows:
    texts, rows = texts_of(run.held_out()[:300]), {}
    for name, contender in contenders(run, _ROWS).items():
        classify = contender.open()
        with threadpool_limits(1):
            classify(texts)
            seconds = [seconds_of(classify, [text]) for text in texts]
        p50, p99 = 1000 * np.percentile(seconds, [50, 99])
        rows[name] = {"p50_ms": p50, "p99_ms": p99}
    return rows
