"""One training, and what its model scores."""

import contextlib
import json
import logging
import os
import shutil
import sys
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.models import Archive, load_archive
from allennlp.models.archival import archive_model

import allennlp_budget.plugin  # noqa: F401
from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.models.analysis import cosine_distances
from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.components.readers.fields import record_in
from allennlp_budget.components.readers.units import units_of_record
from allennlp_budget.data.benchmark_sets import DATA_VARIABLE
from allennlp_budget.schema.records import Record
from benchmarks.words.plan import TASKS, WHOLE, config, probes
from benchmarks.words.rationales import agreement


@dataclass(frozen=True)
class Job:
    folder: Path
    part: str
    vectors: str
    data: str
    classifier: str
    recipe: str
    seed: int
    is_extended: bool

    @cached_property
    def name(self) -> str:
        """It holds a hash of the settings, so that a rerun never shows figures from other ones."""
        # Where a file lies is no setting.
        settings = {k: str(v).rpartition("/")[2] for k, v in self._config().as_flat_dict().items()}
        stamp = zlib.crc32(repr([sorted(settings.items()), DATA_VARIABLE in os.environ]).encode())
        return f"{self.data}-{self.classifier}-{self.recipe}-{self.seed}-{stamp:08x}"

    @property
    def result_path(self) -> Path:
        return self.folder / f"{self.name}-{self.part}.json"

    @cached_property
    def result(self) -> dict[str, Any]:
        result: dict[str, Any] = json.loads(self.result_path.read_text(encoding="utf-8"))
        return result

    def archive(self) -> Archive:
        return load_archive(self.trained())

    def held_out(self, archive: Archive) -> list[Record]:
        instances = archive.validation_dataset_reader.read(f"{TASKS[self.data].path}:{self.part}")
        return [record for each in instances if (record := record_in(each))]

    def run(self) -> None:
        """Train unless there is an archive, and measure. "ours" also does so for "plain"."""
        if not self.result_path.exists():
            self._run()
        if self.recipe == "ours":
            replace(self, recipe="plain").run()

    def trained(self) -> Path:
        """The archive."""
        with (
            (self.folder / f"{self.name}.log").open("a", encoding="utf-8") as log,
            contextlib.redirect_stdout(log),
            contextlib.redirect_stderr(log),
        ):
            try:
                self._train()
            finally:
                for logger in logging.getLogger(), logging.getLogger("tqdm"):
                    logger.handlers.clear()
                sys.excepthook = sys.__excepthook__
        return self.folder / f"{self.name}.tar.gz"

    def _run(self) -> None:
        torch.set_num_threads(1)
        result = self._measure(self.archive())
        with atomic_path(self.result_path) as scratch:
            scratch.write_text(json.dumps(result), encoding="utf-8")

    def _config(self) -> Params:
        return config(
            self.data, self.classifier, self.recipe, self.seed, self.is_extended, self.vectors
        )

    def _train(self) -> None:
        run, archive = self.folder / self.name, self.folder / f"{self.name}.tar.gz"
        if not archive.exists():
            started = (run / "config.json").exists()
            train_model(self._config(), run, started, not started, file_friendly_logging=True)
            if self.recipe in ("ours", "plain"):
                plain = self.folder / f"{replace(self, recipe='plain').name}.tar.gz"
                archive_model(run, "warm_start/finished.th", plain)
            if self.recipe != "plain":
                (run / "model.tar.gz").replace(archive)
            shutil.rmtree(run)

    @torch.inference_mode()
    def _measure(self, archive: Archive) -> dict[str, Any]:
        model, records = archive.model.eval(), self.held_out(archive)
        assert isinstance(model, WordModel)
        texts = model.lexicon.read([record["text"] for record in records])[0].split()
        truths = list(map(model.task.truth_of, records))
        result: dict[str, Any] = {}
        for probe in probes(self.data, self.recipe, self.is_extended):
            model.cutting = probe.cutting
            units = (
                [] if probe.unit == "word" else [units_of_record(probe.unit, r)[0] for r in records]
            )
            reading = model.reading(probe.budget, selector=probe.selector)
            fragments = [ids for _, ids in reading.fragments(texts, units)]
            logits, representations = model.represent_fragments(fragments)
            if probe == WHOLE:
                wholes = representations
            answers = model.task.answers(logits)
            share_read = model.get_metrics(reset=True).get("share_read", 1)
            result[probe.key] = {
                "score": sum(map(model.task.measure_answer, answers, truths)) / len(records),
                "words_read": share_read * sum(map(len, fragments)) / sum(map(len, texts)),
                "distance": cosine_distances(representations, wholes).mean().item(),
            }
        model.cutting = WHOLE.cutting
        return result | {"rationales": agreement(model) if self.data == "imdb" else {}}
