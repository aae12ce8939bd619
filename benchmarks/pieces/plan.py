"""The transformers that the benchmark trains. Change these settings only on validation data."""

import json
import os
import random
import shutil
import subprocess
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

from allennlp.common.params import evaluate_snippet
from allennlp.models.archival import archive_model

from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.readers.labelled_texts import read_records
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.units import unit_numbers
from allennlp_budget.core.words import hash_words
from allennlp_budget.data.benchmark_sets import DATA_VARIABLE
from benchmarks.words.plan import CONFIGS

SEED = 3
_UNLABELLED_SENTENCES = 10_000
# IMDB's two models get one stage each, with about the same number of pieces. In one pass over the
# data there is nothing for dropout to prevent, and it takes a third of the time.
_ONE_STAGE = "warm_start_trainer:: null, trainer+: { optimizer+: { lr: 1e-4 } }, "
_OWN_LABELS = "model+: { labels: ['neg', 'pos'] }"
_RECIPES = {
    "ag_news": "{ train_data_path: 'ag_news:train' }",
    "sst": """{
        train_data_path: 'sst:train',
        dataset_reader+: { base_reader: { type: 'sst_trees', subtrees: true } },
        validation_dataset_reader: { type: 'sst_trees' },
        data_loader+: { batch_sampler+: { batch_size: 64 } },
    }""",
    "imdb": f"""{{
        {_ONE_STAGE} train_data_path: 'imdb:train', model+: {{ dropout: 0 }},
        dataset_reader+: {{ budgets: [0.1, 0.15, 0.2, 0.3, 1.0] }},
    }}""",
    "imdb-plain": f"""{{
        {_ONE_STAGE} train_data_path: 'imdb:train', dataset_reader+: {{ budgets: [1.0] }},
        model+: {{ dropout: 0, selector: 'first', linear_stage: null }},
        data_loader+: {{ batches_per_epoch: 250 }},
    }}""",
    "labelled": f"{{ train_data_path: 'imdb:train', labels_from_model: false, {_OWN_LABELS} }}",
    "unlabelled": f"{{ train_data_path: 'sentences.jsonl', {_OWN_LABELS} }}",
}
NAMES = list(_RECIPES)


@dataclass(frozen=True)
class Archives:
    folder: Path

    def ours(self, name: str) -> Path:
        """Trained unless it is there. Its name holds a hash of the settings."""
        base = "fine_tuned" if name.endswith("labelled") else "transformer_dag"
        own = json.dumps({"validation_data_path": None, "random_seed": SEED})
        snippet = f"(import '{base}.jsonnet') + {own} + {_RECIPES[name]}"
        settings = evaluate_snippet(str(CONFIGS / "benchmark.jsonnet"), snippet)
        stamp = zlib.crc32(settings.encode(), DATA_VARIABLE in os.environ)
        archive = self.folder / f"{name}-{stamp:08x}.tar.gz"
        if not archive.exists():
            if name == "unlabelled":
                _write_sentences(self.folder / "sentences.jsonl")
            _train(settings, archive)
        return archive

    def plain(self, data: str) -> Path:
        """The same encoder, fine-tuned on whole texts alone."""
        return self.ours("imdb-plain") if data == "imdb" else _warm(self.ours(data))


def _warm(archive: Path) -> Path:
    return archive.with_name(f"warm-{archive.name}")


def _train(settings: str, archive: Path) -> None:
    run = archive.resolve().with_name(archive.name.removesuffix(".tar.gz"))
    run.with_suffix(".json").write_text(settings, encoding="utf-8")
    command = [sys.executable, "-m", "allennlp", "train", f"{run}.json", "-s", str(run)]
    command += ["--include-package", "allennlp_budget.plugin", "--file-friendly-logging"]
    command += ["--recover" if (run / "config.json").exists() else "--force"]
    with run.with_suffix(".log").open("ab") as log:
        subprocess.run(command, stdout=log, stderr=log, cwd=run.parent, check=True)
    if (run / "warm_start").exists():
        archive_model(run, "warm_start/finished.th", _warm(archive))
    (run / "model.tar.gz").replace(archive)
    shutil.rmtree(run)


def _write_sentences(path: Path) -> None:
    """Sentences of the training reviews, without their labels."""
    texts = [record["text"] for record in read_records("imdb:train")]
    words, sentences = hash_words(texts), []
    starts, ends = (Packed(each, words.counts).split() for each in (words.starts, words.ends))
    for text, own_starts, own_ends in zip(texts, starts, ends, strict=True):
        numbers = unit_numbers("sentence", text, own_starts)
        for number in set(numbers.tolist()):
            places = (numbers == number).nonzero()[0]
            sentences.append(text[own_starts[places[0]] : own_ends[places[-1]]])
    chosen = random.Random(SEED).sample(sentences, _UNLABELLED_SENTENCES)
    with atomic_path(path) as scratch:
        scratch.write_text("".join(json.dumps({"text": s}) + "\n" for s in chosen), "utf-8")
