from argparse import ArgumentParser

from benchmarks import transformers
from benchmarks.harness.run import Table, main
from benchmarks.transformers import kept, tuned

SETS = "sst", "ag_news", "imdb"
TABLES = {
    "minilm": Table(tuned.speed, SETS, [3], prepare=tuned.prepare),
    "stages": Table(tuned.stages, SETS, [3]),
    "pieces": Table(tuned.sizes, ["clinc150"], [3]),
    "long": Table(tuned.long_reviews, ["imdb"], [3]),
    "distilbert": Table(kept.on_reviews, ["imdb"], [3]),
    "unlabelled": Table(kept.unlabelled, ["sst"], [3], prepare=kept.agreements),
}

if __name__ == "__main__":
    main("transformers", TABLES, ArgumentParser(description=transformers.__doc__))
