"""What each `max_drop` gives a model from `allennlp-budget train`, beside the peers."""

from benchmarks.harness import peers
from benchmarks.harness.contender import Contender
from benchmarks.harness.data import texts_of
from benchmarks.harness.models import exported
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy
from benchmarks.harness.timing import speeds
from benchmarks.promises.models import default_model
from benchmarks.speed.entries import SAMPLE


def contenders(run: Run) -> dict[str, Contender]:
    path = exported(run.cache, default_model(run))
    return {
        peers.TFIDF: peers.tfidf(run.cache, run.data),
        peers.FASTTEXT: peers.fasttext(run.cache, run.data),
        **{f"Max drop {e}": Contender("ours", path, max_drop=e) for e in (0, 0.5, 1, 2)},
    }


def speed(run: Run) -> Rows:
    held_out, calls = run.held_out(), {name: e.open() for name, e in contenders(run).items()}
    texts = texts_of(held_out)
    rows = speeds({name: (call, texts[:SAMPLE]) for name, call in calls.items()}, 5)
    return {
        name: rows[name] | {"accuracy": accuracy(calls[name](texts), held_out)} for name in rows
    }
