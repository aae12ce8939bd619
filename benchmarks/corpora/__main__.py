from argparse import ArgumentParser

from benchmarks import corpora
from benchmarks.corpora import calls, filtering, labelling_runs
from benchmarks.harness.run import Table, main

TABLES = {
    "calls": Table(calls.shares, ["snips", "ag_news", "clinc150", "imdb"], range(1, 6), "all"),
    "promise": Table(calls.broken_promises, ["ag_news", "atis"], [1], "all"),
    "cost": Table(labelling_runs.cost, ["imdb"], [13], "all"),
    "real": Table(labelling_runs.real_labellers, ["sst"], [13], "all"),
    "filter": Table(filtering.speeds, ["imdb"], [13], prepare=filtering.commands),
}

if __name__ == "__main__":
    parser = ArgumentParser(description=corpora.__doc__)
    add = parser.add_argument
    add("--megabytes", type=int, default=1000, help="of JSON, for `filter`")
    add("--endpoint", metavar="URL", help="an OpenAI-compatible server, for `real`")
    add("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="that server's")
    main("corpora", TABLES, parser)
