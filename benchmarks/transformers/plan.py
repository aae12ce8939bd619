"""The transformers that the benchmark trains. Change these settings only on validation data."""

import json
from pathlib import Path

from allennlp_budget.fitting.options import TrainOptions
from allennlp_budget.fitting.recipe import config_for
from allennlp_budget.fitting.split import Parts
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks import task_over
from benchmarks.harness.data import examples, file_of
from benchmarks.harness.models import WARM_START, trained
from benchmarks.harness.run import Run

_MINILM = "sentence-transformers/all-MiniLM-L6-v2"
# IMDB gets one epoch. In that there is nothing for dropout to prevent, and it takes a third of
# the time.
_IMDB = """{
    model+: { dropout: 0 }, warm_start_trainer:: null, trainer+: { optimizer+: { lr: 1e-4 } },
}"""
_CHANGES = {
    "sst": "{ data_loader+: { batch_sampler+: { batch_size: 64 } } }",
    "imdb": _IMDB + "{ dataset_reader+: { budgets: [0.1, 0.15, 0.2, 0.3, 1.0] } }",
}


def minilm(run: Run) -> Path:
    path = file_of(run.cache, run.data, "phrases" if run.data == "sst" else "train")
    usual = _as_train_would(run, path, TrainOptions(seed=run.seed, encoder=_MINILM))
    snippet = f"{usual} + {_CHANGES.get(run.data, '{}')}"
    return trained(run.cache, f"{run.data}-minilm", snippet, run.seed)


def _as_train_would(run: Run, path: Path, options: TrainOptions) -> str:
    """The config of `allennlp-budget train`, whose run would not keep the warm start."""
    records = [Record.of(json.loads(line)) for line in path.read_bytes().splitlines()]
    task = task_over("classification", [Record(("",), each) for each in _label_names(run)])
    config = config_for(task, Parts(records, []), options)
    return json.dumps(config | {"train_data_path": str(path)})


def _label_names(run: Run) -> list[str]:
    return sorted({each.label for each in examples(run.cache, run.data, "validation")})


def on_whole_texts(run: Run) -> Path:
    """Give the model that stock runs: ours as it was before any fragment.

    On reviews there is no such phase, and our own weights do no worse on whole texts.
    """
    return minilm(run) if run.data == "imdb" else minilm(run).with_name(WARM_START)
