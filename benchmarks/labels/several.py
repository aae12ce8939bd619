"""A model from `allennlp-budget train`, beside the peers."""

from allennlp_budget import load
from benchmarks.harness.contender import Classify
from benchmarks.harness.data import texts_of
from benchmarks.harness.default import default_export
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.timing import speeds
from benchmarks.labels import peers
from benchmarks.speed.entries import SAMPLE

_FASTTEXT = "fastText, one against all"


def contenders(run: Run) -> dict[str, Classify]:
    predict = load(default_export(run), threads=1).predict

    def ours(max_drop: float | None) -> Classify:
        return lambda texts: [e.labels for e in predict(texts, max_drop=max_drop, spans=False)]

    return {
        "Word-and-character SVM": peers.svm(run),
        _FASTTEXT: peers.fasttext(run),
        "Export, budget 1": ours(None),
        **{f"Auto, max drop {drop}": ours(drop) for drop in (0.5, 1, 2)},
        "Linear stage alone": ours(100),
    }


def several(run: Run) -> Rows:
    held_out, calls = run.held_out(), contenders(run)
    texts = texts_of(held_out)
    rows = speeds({name: (call, texts[:SAMPLE]) for name, call in calls.items()}, 5)
    for name, figures in rows.items():
        figures |= peers.f1_scores(calls[name](texts), held_out)
        figures["over_fasttext"] = figures["texts_per_second"] / rows[_FASTTEXT]["texts_per_second"]
    return rows
