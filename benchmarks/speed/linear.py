"""The linear stage in lists, beside fastText and beside merely passing over the text."""

from statistics import fmean

from benchmarks.harness.data import texts_of
from benchmarks.harness.peers import FASTTEXT
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.timing import speeds
from benchmarks.speed.entries import LINEAR, SAMPLE, contenders


def linear(run: Run) -> Rows:
    texts = texts_of(run.held_out()[:SAMPLE])
    calls = {name: each.open() for name, each in contenders(run, [FASTTEXT, LINEAR]).items()}
    calls["A bare pass: searching for a NUL"] = lambda given: ["\0" in each for each in given]
    calls["Python's str.split"] = lambda given: [len(each.split()) for each in given]
    rows = speeds({name: (call, texts) for name, call in calls.items()}, 7)
    for figures in rows.values():
        figures["ns_per_character"] = 1e9 / figures["texts_per_second"] / fmean(map(len, texts))
    ours, theirs = (rows[name]["texts_per_second"] for name in (LINEAR, FASTTEXT))
    rows[LINEAR]["over_fasttext"] = ours / theirs
    return rows
