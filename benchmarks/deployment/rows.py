"""A lazy training and `classify`, on IMDB's training reviews and on ten times as many."""

import json
import random
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.deployment.model import float_export
from benchmarks.harness.data import examples, write
from benchmarks.harness.models import ALLENNLP_TRAIN, write_config
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import over_runs
from benchmarks.harness.timing import COMMAND, Cost, process_cost

# One epoch on fragments. The sample is smaller than either corpus, as it is past 20 million words.
_CONFIG = """
local recipes = import 'recipes.libsonnet';
(import 'cnn_dag.jsonnet') + recipes.without_we + recipes.lazy(5000) + {
  validation_data_path: null, warm_start_trainer: null,
  sample_words: 4000000, dataset_reader+: { budgets: [0.1, 0.2] },
  data_loader+: { batch_sampler+: { batch_size: 128 } }, trainer+: { num_epochs: 1 },
}"""


def ten_times(run: Run) -> Rows:
    export, generator = float_export(run), random.Random(0)
    reviews = [e for part in ("train", "validation") for e in examples(run.cache, run.data, part)]
    costs: dict[tuple[str, int], list[Cost]] = defaultdict(list)
    # A shared machine's speed drifts, so each large run stands between two small ones.
    for copies in [1, *[10, 1] * run.flags.runs]:
        with TemporaryDirectory() as temporary:
            folder, texts = Path(temporary), Path(temporary, "texts.jsonl")
            write(
                texts, (e for _ in range(copies) for e in generator.sample(reviews, len(reviews)))
            )
            own = json.dumps({"train_data_path": str(texts), "random_seed": run.seed})
            config = write_config(folder / "config.json", _CONFIG + own)
            commands = {
                "Training": (*ALLENNLP_TRAIN, config, "-s", folder / "run"),
                "classify": (*COMMAND, "classify", export, texts, "--budget=0.2", "--threads=1"),
            }
            for name, command in commands.items():
                costs[name, copies * len(reviews)].append(process_cost(*command))
    return {f"{name}, {n:,} rows": over_runs(found) for (name, n), found in sorted(costs.items())}
