"""The transformers that the benchmark trains. Change these settings only on validation data."""

import json
import random
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from allennlp_budget.core.units import unit_numbers
from allennlp_budget.fitting.options import TrainOptions
from allennlp_budget.fitting.recipe import config_for
from allennlp_budget.fitting.split import Parts
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks import task_over
from benchmarks.harness.data import examples, file_of, texts_of
from benchmarks.harness.models import WARM_START, trained
from benchmarks.harness.run import Run

_MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_SENTENCES = 10_000
# With these two, DistilBERT teaches for a quarter of an hour on one core, and not for an hour.
_PHRASES, _FEWER_COPIES = 20_000, " + { student_training+: { most_words: 150000 } }"
# IMDB's two models get one phase each, with about the same number of pieces. In one pass over the
# data there is nothing for dropout to prevent, and it takes a third of the time.
_IMDB = """{
    model+: { dropout: 0 }, warm_start_trainer:: null, trainer+: { optimizer+: { lr: 1e-4 } },
}"""
_CHANGES = {
    "clinc150": "{ model+: { student: null } }",  # An export without auto leaves it out.
    "sst": "{ data_loader+: { batch_sampler+: { batch_size: 64 } } }",
    "imdb": _IMDB + "{ dataset_reader+: { budgets: [0.1, 0.15, 0.2, 0.3, 1.0] } }",
    "imdb-whole": _IMDB
    + """{
        dataset_reader+: { budgets: [1.0] }, data_loader+: { batches_per_epoch: 250 },
        model+: { selector: 'first', linear_stage: null },
    }""",
}


def minilm(run: Run, recipe: str) -> Path:
    path = file_of(run.cache, run.data, "phrases" if run.data == "sst" else "train")
    usual = _as_train_would(run, path, TrainOptions(seed=run.seed, encoder=_MINILM))
    snippet = f"{usual} + {_CHANGES.get(recipe, '{}')}"
    return trained(run.cache, f"{recipe}-minilm", snippet, run.seed)


def distilbert_without_labels(run: Run) -> Path:
    options = TrainOptions(seed=run.seed, classifier=_DISTILBERT, labels=_label_names(run))
    sentences, phrases = (texts_of(examples(run.cache, run.data, e)) for e in ("train", "phrases"))
    texts = list(dict.fromkeys([*sentences, *phrases[:_PHRASES]]))
    path = run.cache.file("data", f"{run.data}-unlabelled.jsonl", partial(_write_texts, texts))
    snippet = _as_train_would(run, path, options) + _FEWER_COPIES
    return trained(run.cache, f"{run.data}-distilbert-taught", snippet, run.seed)


def without_labels(run: Run, part: str) -> Path:
    texts = texts_of(examples(run.cache, run.data, part))
    return run.cache.file("data", f"{run.data}-{part}-texts.jsonl", partial(_write_texts, texts))


def _as_train_would(run: Run, path: Path, options: TrainOptions) -> str:
    """The config of `allennlp-budget train`, whose run would not keep the warm start."""
    records = [Record.of(json.loads(line)) for line in path.read_bytes().splitlines()]
    task = task_over("classification", [Record(("",), each) for each in _label_names(run)])
    config = config_for(task, Parts(records, []), options)
    return json.dumps(config | {"train_data_path": str(path)})


def _label_names(run: Run) -> list[str]:
    return sorted({each.label for each in examples(run.cache, run.data, "validation")})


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
        _write_texts(random.Random(0).sample(found, min(len(found), _SENTENCES)), path)

    return run.cache.file("data", "imdb-sentences.jsonl", make)


def _write_texts(texts: list[str], path: Path) -> None:
    path.write_text("".join(json.dumps({"text": each}) + "\n" for each in texts), encoding="utf-8")
