"""The linear stage, beside fastText and beside merely passing over the text."""

import json
from statistics import fmean

from benchmarks.harness import peers
from benchmarks.harness.contender import Contender
from benchmarks.harness.data import file_of, texts_of
from benchmarks.harness.models import exported, trained_by_default
from benchmarks.harness.peers import FASTTEXT
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy, percentiles
from benchmarks.harness.timing import single_seconds, speeds
from benchmarks.speed.entries import LINEAR, SAMPLE

# The network is left untrained. With any drop allowed, the policy is the linear stage alone.
_NO_NETWORK = {
    "trainer.num_epochs": 0,
    "warm_start_trainer": None,
    "model.selectors": {"words": {"type": "linear"}},
}
_SINGLE_ROUNDS = 6


def linear_contenders(run: Run) -> dict[str, Contender]:
    train, valid = (file_of(run.cache, run.data, part) for part in ("train", "validation"))
    flags = "--valid", valid, "--config", "cnn_dag", "--overrides", json.dumps(_NO_NETWORK)
    archive = trained_by_default(run.cache, f"{run.data}-linear", run.seed, train, *flags)
    ours = exported(run.cache, archive, valid, max_drop=100, precision="float")
    return {FASTTEXT: peers.fasttext(run.cache, run.data), LINEAR: Contender("ours", ours, "auto")}


def linear(run: Run) -> Rows:
    held_out, models = run.held_out(), {n: e.open() for n, e in linear_contenders(run).items()}
    texts, calls = texts_of(held_out[:SAMPLE]), dict(models)
    calls["A bare pass: searching for a NUL"] = lambda given: ["\0" in each for each in given]
    calls["Python's str.split"] = lambda given: [len(each.split()) for each in given]
    rows = speeds({name: (call, texts) for name, call in calls.items()}, 7)
    for figures in rows.values():
        figures["ns_per_character"] = 1e9 / figures["texts_per_second"] / fmean(map(len, texts))
    ours, theirs = (rows[name]["texts_per_second"] for name in (LINEAR, FASTTEXT))
    rows[LINEAR]["over_fasttext"] = ours / theirs
    seconds: dict[str, list[float]] = {name: [] for name in models}
    for turn in range(_SINGLE_ROUNDS):
        for name, classify in models.items():
            seconds[name] += single_seconds(classify, texts[turn::_SINGLE_ROUNDS])
    for name, classify in models.items():
        rows[name] |= percentiles(seconds[name])
        rows[name]["accuracy"] = accuracy(classify(texts_of(held_out)), held_out)
    return rows
