from argparse import ArgumentParser

from benchmarks import words
from benchmarks.harness.run import Table, main
from benchmarks.words.aggregation import aggregation
from benchmarks.words.entries import table_of
from benchmarks.words.fast_readers import fast_readers
from benchmarks.words.methods import methods
from benchmarks.words.rationales import rationales
from benchmarks.words.recipe import recipe
from benchmarks.words.variants import variants

SETS, SEEDS = ("sst", "imdb", "ag_news"), [3]
TABLES = {
    "methods": Table(methods, SETS, SEEDS),
    "aggregation": Table(aggregation, SETS, SEEDS),
    "variants": table_of(variants, SETS, is_timed=True),
    "fast_readers": table_of(fast_readers, SETS),
    "recipe": table_of(recipe, ["sst"]),
    "ratings": Table(aggregation, ["imdb_ratings"], SEEDS),
    "rationales": Table(rationales, ["imdb"], SEEDS),
}

if __name__ == "__main__":
    main("words", TABLES, ArgumentParser(description=words.__doc__))
