"""The transformers that the benchmark trains. Change these settings only on validation data."""

import json
import random
from itertools import pairwise
from pathlib import Path

import numpy as np

from allennlp_budget.core.units import unit_numbers
from benchmarks.harness.data import examples
from benchmarks.harness.models import WARM_START, trained
from benchmarks.harness.run import Run

_SENTENCES = 10_000
# IMDB's two models get one phase each, with about the same number of pieces. In one pass over the
# data there is nothing for dropout to prevent, and it takes a third of the time.
_IMDB = """{
    train_data_path: 'imdb:train', model+: { dropout: 0 },
    warm_start_trainer:: null, trainer+: { optimizer+: { lr: 1e-4 } },
}"""
_RECIPES = {
    "ag_news": "{ train_data_path: 'ag_news:train' }",
    "sst": """{
        train_data_path: 'sst:train',
        dataset_reader+: { base_reader: { type: 'sst_trees', subtrees: true } },
        validation_dataset_reader: { type: 'sst_trees' },
        data_loader+: { batch_sampler+: { batch_size: 64 } },
    }""",
    "imdb": _IMDB + "{ dataset_reader+: { budgets: [0.1, 0.15, 0.2, 0.3, 1.0] } }",
    "imdb-whole": _IMDB
    + """{
        dataset_reader+: { budgets: [1.0] }, data_loader+: { batches_per_epoch: 250 },
        model+: { selector: 'first', linear_stage: null },
    }""",
}


def minilm(run: Run, recipe: str) -> Path:
    snippet = f"(import 'transformer_dag.jsonnet') + {_RECIPES[recipe]}"
    return trained(run.cache, f"{recipe}-minilm", snippet, run.seed)


def on_whole_texts(run: Run) -> Path:
    """The same encoder, fine-tuned on no fragment."""
    if run.data == "imdb":
        return minilm(run, "imdb-whole")
    return minilm(run, run.data).with_name(WARM_START)


def distilbert(run: Run, unit: str, has_labels: bool = True) -> Path:
    """A selector for a classifier that is kept as it is."""
    path = "imdb:train" if has_labels else str(_sentences(run))
    own = json.dumps({"train_data_path": path, "labels_from_model": not has_labels})
    model = json.dumps({"labels": ["neg", "pos"], "unit": unit})
    snippet = f"(import 'fine_tuned.jsonnet') + {own} + {{ model+: {model} }}"
    name = f"imdb-distilbert-{unit}{'' if has_labels else '-unlabelled'}"
    return trained(run.cache, name, snippet, run.seed)


def _sentences(run: Run) -> Path:
    """Sentences of the training reviews, without their labels."""

    def make(path: Path) -> None:
        found = []
        for text, _ in examples(run.cache, "imdb", "train"):
            text = text.replace("<br />", "\n")
            numbers = unit_numbers("sentence", text, np.arange(len(text)))
            borders = [0, *(np.diff(numbers).nonzero()[0] + 1), len(text)]
            found += [each for a, b in pairwise(borders) if (each := text[a:b].strip())]
        chosen = random.Random(0).sample(found, min(len(found), _SENTENCES))
        path.write_text("".join(json.dumps({"text": s}) + "\n" for s in chosen), encoding="utf-8")

    return run.cache.file("data", "imdb-sentences.jsonl", make)
