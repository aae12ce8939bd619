"""A model from `allennlp-budget train`, beside the peers."""

from pathlib import Path

from allennlp_budget import load
from benchmarks.harness.contender import Classify
from benchmarks.harness.data import texts_of
from benchmarks.harness.default import default_folder, few_rows_folder
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import percentiles
from benchmarks.harness.timing import single_seconds, speeds
from benchmarks.labels import peers
from benchmarks.speed.entries import AUTO, FEW_OURS, LINEAR, OURS, SAMPLE

_FASTTEXT = "fastText, one against all"


def contenders(run: Run) -> dict[str, Classify]:
    def ours(folder: Path, max_drop: float | None = None) -> Classify:
        predict = load(folder, threads=1).predict
        return lambda texts: [each.labels for each in predict(texts, max_drop=max_drop)]

    return {
        "Word-and-character SVM": peers.svm(run),
        _FASTTEXT: peers.fasttext(run),
        OURS: ours(default_folder(run)),
        AUTO: ours(default_folder(run), 1),
        LINEAR: ours(default_folder(run), 100),
        FEW_OURS: ours(few_rows_folder(run)),
    }


def several(run: Run) -> Rows:
    held_out, calls = run.held_out(), contenders(run)
    texts = texts_of(held_out)
    rows = speeds({name: (call, texts[:SAMPLE]) for name, call in calls.items()}, 5)
    for name, figures in rows.items():
        figures |= peers.f1_scores(calls[name](texts), held_out)
        figures |= percentiles(single_seconds(calls[name], texts[-300:]))
        figures["over_fasttext"] = figures["texts_per_second"] / rows[_FASTTEXT]["texts_per_second"]
    return rows
