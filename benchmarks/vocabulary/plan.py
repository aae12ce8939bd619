"""What the benchmark trains and measures. Change these settings only on validation data."""

import json
from dataclasses import dataclass
from pathlib import Path

from allennlp.common import Params
from allennlp.common.params import evaluate_snippet

CONFIGS = Path(__file__).parents[2] / "training_configs"

GRID = [round(2 ** (half_steps / 2)) for half_steps in range(4, 27)]  # 4, 6, 8, ..., 8192
RANDOM_DRAWS = 2
WORD_BUDGETS = (0.1, 0.2, 0.3, 0.5)


@dataclass(frozen=True)
class Task:
    title: str
    library: str
    kl_weight: float
    lasso_weight: float
    training_sizes: tuple[int, ...]


TASKS = {
    "ag_news": Task("AG News", "cnn", 1e-4, 1e-4, (512, 724, 10000)),
    "snips": Task("Snips", "attention_lstm", 1e-4, 1e-4, (10, 30, 100, 10000, 10000)),
    "atis": Task("ATIS", "attention_lstm", 1e-4, 1e-4, (10, 30, 100, 10000, 10000)),
    "sick": Task("SICK", "esim", 1e-4, 1e-4, (100, 300, 10000)),
}

# Each trained model, and the rankings by which its vocabulary is then cut: name → title.
VARIANTS = {
    "plain": {
        "frequency": "Frequency",
        "tfidf": "TF-IDF",
        "l1": "L1 weights",
        "l1_frequent": "L1 × frequency",
    },
    "group_lasso": {"group_lasso": "Group lasso"},
    "vvd": {"vvd": "VVD"},
    "vvd_aggregated": {"vvd": "VVD, aggregated"},
    "l1_aggregated": {"l1_frequent": "L1 × frequency, aggregated"},
}


def config(data: str, variant: str, seed: int) -> Params:
    task = TASKS[data]
    vvd, aggregated = f"mix.vvd({task.kl_weight})", f"mix.aggregated({list(task.training_sizes)})"
    mixin = {
        "plain": "{}",
        "group_lasso": f"mix.group_lasso({task.lasso_weight})",
        "vvd": vvd,
        "vvd_aggregated": f"{vvd} + {aggregated}",
        "l1_aggregated": f"{aggregated} + {{ model+: {{ vocab_ranking: 'l1_frequent' }} }}",
    }[variant]
    own = {
        "train_data_path": f"{data}:train",
        "validation_data_path": None,  # Every method keeps its last epoch.
        "random_seed": seed,
    }
    snippet = (
        "local mix = import 'vvd.libsonnet';"
        f"(import '{task.library}.libsonnet') + {mixin} + {json.dumps(own)}"
    )
    return Params(json.loads(evaluate_snippet(str(CONFIGS / "benchmark.jsonnet"), snippet)))
