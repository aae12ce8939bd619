"""An export of at most 200 kB, beside fastText at that size and at its full one."""

from pathlib import Path

from benchmarks.harness import peers
from benchmarks.harness.contender import Contender
from benchmarks.harness.data import file_of, texts_of
from benchmarks.harness.models import exported, trained_by_default
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy
from benchmarks.harness.timing import speeds
from benchmarks.speed.entries import SAMPLE

_BYTES, _WORDS = 200_000, 2000


def small_contenders(run: Run) -> dict[str, Contender]:
    train, valid = (file_of(run.cache, run.data, part) for part in ("train", "validation"))
    flags = train, "--valid", valid, "--config", "tiny"
    archive = trained_by_default(run.cache, f"{run.data}-tiny", run.seed, *flags)
    path = exported(run.cache, archive, valid, vocab_size=_WORDS, precision="int8", max_drop=0.5)
    return {
        peers.FASTTEXT: peers.fasttext(run.cache, run.data),
        "fastText, quantised": peers.fasttext(run.cache, run.data, _BYTES),
        "Ours, whole texts": Contender("ours", path, 1),
        "Ours, auto": Contender("ours", path, "auto"),
    }


def small(run: Run) -> Rows:
    held_out, entries = run.held_out(), small_contenders(run)
    calls, texts = {name: each.open() for name, each in entries.items()}, texts_of(held_out)
    rows = speeds({name: (call, texts[:SAMPLE]) for name, call in calls.items()}, 5)
    for name, figures in rows.items():
        figures["accuracy"] = accuracy(calls[name](texts), held_out)
        figures["size_mb"] = megabytes(entries[name].path)
        figures["over_fasttext"] = (
            figures["texts_per_second"] / rows[peers.FASTTEXT]["texts_per_second"]
        )
    return rows


def megabytes(path: Path) -> float:
    return sum(each.stat().st_size for each in (path.iterdir() if path.is_dir() else [path])) / 1e6
