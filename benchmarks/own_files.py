"""`allennlp-budget train` with no flag, as a newcomer runs it, beside its TF-IDF baseline."""

from argparse import ArgumentParser

from benchmarks.harness.contender import Contender
from benchmarks.harness.data import examples, file_of, texts_of
from benchmarks.harness.models import trained_by_default
from benchmarks.harness.peers import TFIDF, tfidf_pipeline
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run, Table, main
from benchmarks.harness.scores import accuracy


def no_flags(run: Run) -> Rows:
    archive = trained_by_default(
        run.cache, run.data, run.seed, file_of(run.cache, run.data, "train")
    )
    train, held_out = examples(run.cache, run.data, "train"), run.held_out()
    ours = {f"Ours, budget {b}": Contender("ours", archive, b).open() for b in (1, 0.5, 0.2)}
    return {
        name: {"accuracy": accuracy(classify(texts_of(held_out)), held_out)}
        for name, classify in ({TFIDF: tfidf_pipeline(train).predict} | ours).items()
    }


if __name__ == "__main__":
    table = Table(no_flags, ["snips", "atis", "ag_news", "dbpedia"], [13])
    main("own_files", {"accuracy": table}, ArgumentParser(description=__doc__))
