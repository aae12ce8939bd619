"""A model's size on disk, and a fresh process's memory and time to its first answer."""

import pickle
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness.data import texts_of
from benchmarks.harness.peers import FASTTEXT, TFIDF
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.timing import process_cost
from benchmarks.speed.entries import ARCHIVE, QUANTISED, SMALL, contenders
from benchmarks.speed.lists import SAMPLE

_ROWS = TFIDF, FASTTEXT, ARCHIVE, "Export, budget 1", "Auto, max drop 0.5", SMALL, QUANTISED
_PROGRAM = """
import pickle, sys, time
contender, texts = pickle.load(open(sys.argv[1], "rb"))
classify = contender.open()
classify(texts[:1])
print(time.time())
classify(texts)
"""


def footprint(run: Run) -> Rows:
    texts, rows = texts_of(run.held_out()[:SAMPLE]), {}
    for name, each in contenders(run, _ROWS).items():
        with TemporaryDirectory() as folder:
            job, output = Path(folder, "job"), Path(folder, "output")
            job.write_bytes(pickle.dumps((each, texts[: SAMPLE // 4 if name == ARCHIVE else None])))
            cost = process_cost(sys.executable, "-c", _PROGRAM, job, output=output)
            answered = float(output.read_bytes())
        files = each.path.iterdir() if each.path.is_dir() else [each.path]
        rows[name] = {
            "size_mb": sum(file.stat().st_size for file in files) / 1e6,
            "peak_mb": cost.peak_mb,
            "start_seconds": answered - cost.started,
        }
    return rows
