"""One text at a time."""

from collections import defaultdict
from pathlib import Path

from allennlp_budget import load
from benchmarks.harness.cache import commit
from benchmarks.harness.contender import Contender
from benchmarks.harness.data import file_of, texts_of
from benchmarks.harness.models import exported
from benchmarks.harness.peers import FASTTEXT, TFIDF
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import percentiles
from benchmarks.harness.timing import single_seconds
from benchmarks.speed.entries import AUTO, LINEAR, NETWORK, STOCK, archive, contenders
from benchmarks.speed.fresh import each_alone
from benchmarks.speed.launch import in_fresh_process

_ROWS = STOCK, TFIDF, FASTTEXT, NETWORK, LINEAR, AUTO
_ROUNDS = 3
_TEXTS = 900
"""Each round has its own third of them, so that none is still in the processor's cache."""


def one_text(run: Run) -> Rows:
    entries, texts = contenders(run, _ROWS), texts_of(run.held_out()[:_TEXTS])
    jobs = {name: (each.open(), texts) for name, each in entries.items()}
    answers = load(entries[AUTO].path, 1).predict(texts, "auto", spans=False)
    easy = [text for text, each in zip(texts, answers, strict=True) if each.stage == "linear"]
    if easy:
        jobs["The same, where the linear stage answers"] = entries[AUTO].open(), easy
    seconds: dict[str, list[float]] = defaultdict(list)
    for turn in range(_ROUNDS):
        for name, (classify, own) in jobs.items():
            seconds[name] += single_seconds(classify, own[turn::_ROUNDS])
    return {name: percentiles(each) for name, each in seconds.items()}


def networks(run: Run) -> dict[str, tuple[Contender, Path | None]]:
    """The network on whole texts, and the checkout that runs it. An old one reads no new format."""
    entries: dict[str, tuple[Contender, Path | None]] = {}
    entries["This version"] = contenders(run, [NETWORK])[NETWORK], None
    if other := run.flags.beside:
        valid = file_of(run.cache, run.data, "validation")
        theirs = Contender("ours", exported(run.cache, archive(run), valid, other), 1)
        entries[f"This version, on {commit(other)}'s export"] = theirs, None
        entries[f"Commit {commit(other)}"] = theirs, other
    return entries


def network(run: Run) -> Rows:
    """Each runs in a process of its own, since two versions cannot share one."""
    entries, texts = networks(run), texts_of(run.held_out()[:_TEXTS])
    seconds: dict[str, list[float]] = defaultdict(list)
    for turn in range(_ROUNDS):
        for name, (each, checkout) in entries.items():
            own = texts[turn::_ROUNDS]
            seconds[name] += in_fresh_process(each_alone, each, own, checkout=checkout)[1]
    rows = {name: percentiles(each) for name, each in seconds.items()}
    *ours, other = rows.values()
    for figures in ours:
        figures["share_of_time"] = figures["p50_ms"] / other["p50_ms"]
    return rows
