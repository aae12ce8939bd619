"""One training, and its curves."""

import contextlib
import json
import logging
import os
import shutil
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from allennlp.commands.train import train_model

import allennlp_budget.plugin  # noqa: F401
from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.components.readers.fields import label_in, words_in
from allennlp_budget.components.readers.labelled_texts import LabelledTextsReader
from allennlp_budget.components.selectors.controls import RandomRankingSelector
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.data.benchmark_sets import DATA_VARIABLE
from benchmarks.vocabulary.plan import GRID, RANDOM_DRAWS, VARIANTS, WORD_BUDGETS, config


@dataclass(frozen=True)
class Job:
    folder: Path
    part: str
    data: str
    variant: str
    seed: int

    @cached_property
    def result_path(self) -> Path:
        """Named after its settings too, so that a rerun never shows figures from other ones."""
        settings = config(self.data, self.variant, self.seed).as_flat_dict()
        stamp = zlib.crc32(repr([settings, GRID, os.environ.get(DATA_VARIABLE)]).encode())
        return self.folder / f"{self.data}-{self.variant}-{self.seed}-{self.part}-{stamp:08x}.json"

    def result(self) -> dict[str, Any]:
        result: dict[str, Any] = json.loads(self.result_path.read_text(encoding="utf-8"))
        return result

    def run(self) -> None:
        torch.set_num_threads(1)
        result = self._measure(self._train().eval())
        with atomic_path(self.result_path) as scratch:
            scratch.write_text(json.dumps(result), encoding="utf-8")

    def _train(self) -> WordModel:
        run_folder = self.result_path.with_suffix("")
        with (
            self.result_path.with_suffix(".log").open("w", encoding="utf-8") as log,
            contextlib.redirect_stdout(log),
            contextlib.redirect_stderr(log),
        ):
            try:
                params = config(self.data, self.variant, self.seed)
                model = train_model(params, run_folder, force=True, file_friendly_logging=True)
            finally:
                logging.getLogger().handlers.clear()
        shutil.rmtree(run_folder)
        assert isinstance(model, WordModel)
        return model

    def _measure(self, model: WordModel) -> dict[str, Any]:
        instances = list(LabelledTextsReader().read(f"{self.data}:{self.part}"))
        texts = [model.lexicon.look_up(s) for each in instances for s in words_in(each).values()]
        labels = list(map(label_in, instances))

        def accuracy(reading: Fragmenter) -> float:
            with torch.inference_mode():
                fragments = [ids for _, ids in reading.fragments(texts)]
                best = model.classify_fragments(fragments).argmax(1).tolist()
            right = [model.task.names[i] == label for i, label in zip(best, labels, strict=True)]
            return sum(right) / len(right)

        def curve(order: VocabularyOrder) -> dict[int, float]:
            reading = replace(model.reading(), vocabulary=order)
            sizes = [size for size in GRID if size < order.full_size]
            return {size: accuracy(replace(reading, vocab_size=size)) for size in sizes}

        result: dict[str, Any] = {
            "full_size": model.vocabulary().full_size,
            "full_accuracy": accuracy(model.reading()),
            "curves": {
                name: curve(model.selectors.vocabulary_order(name))
                for name in VARIANTS[self.variant]
            },
        }
        if self.variant == "plain":
            seeds = range(self.seed * RANDOM_DRAWS, (self.seed + 1) * RANDOM_DRAWS)
            tables = [RandomRankingSelector(model.vocab, seed).ranking.table for seed in seeds]
            result["random_curves"] = [curve(VocabularyOrder.by(table)) for table in tables]
        if self.variant == "vvd" and self.data == "ag_news":
            result["word_selectors"] = {
                name: [accuracy(model.reading(budget, selector=name)) for budget in WORD_BUDGETS]
                for name in ("vvd", "l1", "tfidf", "first", "random")
            }
        return result
