"""One network to train, with its texts and its trainers. Nothing in it changes as training goes."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from allennlp.common import Lazy
from allennlp.data import DataLoader
from allennlp.models import Model
from allennlp.training import Trainer
from torch import Tensor

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.components.readers.fragments import (
    AllFragmentsReader,
    FragmentReader,
    SampledFragmentsReader,
)
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.fitting.schedule import Pace, Schedule, Workload, schedule_for
from allennlp_budget.schema.records import Record
from allennlp_budget.training import workers
from allennlp_budget.training.by_content import HeldOutScorer, OutputsByText
from allennlp_budget.training.corpus_loader import CorpusLoader, TrainingCut, example_fields
from allennlp_budget.training.epoch_loader import EpochLoader
from allennlp_budget.training.held_out import HeldOut
from allennlp_budget.training.lazy_adam import sparse_gradients
from allennlp_budget.training.sampling import sampled
from allennlp_budget.training.texts import Texts
from allennlp_budget.training.trainers import Trainers, has_lazy_vectors, paced, settings_of
from allennlp_budget.training.vectors.linear_stage import starts_from_linear_stage

# The last phase's trainer chooses these for every phase. AllenNLP sets the last three.
_SHARED_KEYS = "use_amp", "grad_scaling", "distributed", "local_rank", "world_size"


@dataclass(frozen=True)
class Run:
    """What all the networks of one training share."""

    device: torch.device
    valid: Sequence[Record]
    unlabelled: Sequence[Record]
    validation_batch_size: int
    sample_words: int
    may_skip_readers: bool
    """Whether batches may come straight from the corpus, and not from the config's reader."""


@dataclass(frozen=True)
class Job:
    run: Run
    folder: Path
    seed: str
    model: BudgetedModel
    trainers: Trainers
    texts: Texts
    corpus: Corpus
    """The same texts as rows of the vocabulary, or a sample of them."""
    size: int
    """The number of the texts."""
    stated_workload: dict[str, Any]
    """What the config says of its data, in place of what would be measured."""

    def with_records(self, records: Sequence[Record]) -> "Job":
        """Give the same job on other texts, such as those that a teacher has answered for."""
        census = self.corpus.vocabulary.census
        texts, size = sampled(records, census.split, self.run.sample_words)
        corpus = Corpus(self.corpus.task, self.corpus.vocabulary, texts)
        return replace(self, texts=self.texts.replaced_by(records), corpus=corpus, size=size)

    def all_records(self) -> list[Record]:
        """Give every training text, even if the corpus is a sample."""
        return list(self.corpus.records if len(self.corpus) == self.size else self.texts.records())

    @cached_property
    def schedule(self) -> Schedule:
        model, reader = self.model, self.texts.reader
        has_union = isinstance(reader, AllFragmentsReader) and not self.trainers.warm_start_trainer
        work = Workload(
            texts=self.size,
            words=len(self.corpus.words.values) / len(self.corpus),
            labels=len(model.task.names) if model.task.has_classes else 2,
            is_pretrained=isinstance(model, PieceModel),
            is_joined=model.join is not None,
            has_pairs=model.task.pairs,
            has_lazy_vectors=has_lazy_vectors(settings_of(self.trainers.trainer)),
            knows_linear_stage=starts_from_linear_stage(model),
            copies=reader.most_instances_per_text if has_union else 1,  # type: ignore[attr-defined]
            workers=workers.count(),
        )
        work = replace(work, **self.stated_workload)
        return schedule_for(work, self.trainers.batch_size, self.trainers.min_batches)

    @property
    def plan(self) -> list[tuple[str, float]]:
        """The selector and the budget of each kind of training fragment."""
        if not isinstance(self.texts.reader, FragmentReader):
            return []
        plan = self.texts.reader.with_auto_budgets(self.schedule.budgets).plan
        return [(name or self.model.selector_name, budget) for name, budget in plan]

    def held_out(self, records: Sequence[Record]) -> HeldOut:
        return HeldOut(records, self.model.task, self.run.validation_batch_size)

    def loader(
        self, phase: str, cuts: Sequence[TrainingCut] = (), teacher: Tensor | None = None
    ) -> DataLoader:
        """Give the training texts whole, or cut by one of `cuts` for each item of `plan`.

        A fragment carries its example's row of `teacher` in the field of that name.
        """
        seed = f"{self.seed} {phase}"
        vocab = self.model.vocab
        min_batches = self.schedule.min_batches
        if self._skips_readers:
            fields = example_fields(self.corpus) | ({} if teacher is None else {"teacher": teacher})
            read = partial(CorpusLoader, self.corpus, fields, self.schedule.batch_size, cuts)
            return EpochLoader(read, vocab, seed, min_batches)
        reader = self.texts.reader
        instances = len(range(workers.rank(), self.size, workers.count()))
        if cuts:
            reader = self._fragment_reader(cuts, teacher)
            instances *= reader.instances_per_text
        loader = self.trainers.loader_with(self.schedule.batch_size)
        read_file = partial(loader.construct, reader=reader, data_path=self.texts.path)
        return EpochLoader(read_file, vocab, seed, min_batches, instances)

    def train(
        self,
        trainer: Lazy[Trainer],
        pace: Pace,
        model: Model,
        folder: Path,
        loader: DataLoader,
        validation: HeldOut | None = None,
    ) -> dict[str, Any]:
        """Run one of AllenNLP's trainers, which goes on from any checkpoint in `folder`."""
        folder.mkdir(parents=True, exist_ok=True)
        last = settings_of(self.trainers.trainer)
        accelerator = None
        if workers.count() > 1:
            gc.collect()  # Until the last phase's wrapper is gone, its hooks stay on the weights.
            accelerator = workers.Accelerator(self.run.device)
        built = paced(trainer, pace, self.model.task).construct(
            model=model,
            serialization_dir=str(folder),
            data_loader=loader,
            validation_data_loader=validation,
            cuda_device=-1 if self.run.device.type == "cpu" else self.run.device.index,
            ddp_accelerator=accelerator,
            **{key: last[key] for key in _SHARED_KEYS if key in last},
        )
        with sparse_gradients(model, settings_of(trainer)):
            return built.train()

    @property
    def _skips_readers(self) -> bool:
        return (
            self.run.may_skip_readers
            and len(self.corpus) == self.size
            and type(self.texts.reader) is SampledFragmentsReader
            and self.texts.reader.max_instances is None
            and self.trainers.has_plain_buckets
            and self.model.dial_settings.unit == "word"
            and not isinstance(self.model, PieceModel)
        )

    def _fragment_reader(
        self, cuts: Sequence[TrainingCut], teacher: Tensor | None
    ) -> FragmentReader:
        assert isinstance(self.texts.reader, FragmentReader)
        scorers = {}
        for (name, _), way in zip(self.plan, cuts, strict=True):
            if name not in scorers:
                scorers[name] = way.fragmenter.scorer
                if way.held_out_scores is not None:
                    scorers[name] = HeldOutScorer(self.corpus, way.held_out_scores, scorers[name])
        fragmenters = [
            replace(way.fragmenter, scorer=scorers[name])
            for (name, _), way in zip(self.plan, cuts, strict=True)
        ]
        outputs = None if teacher is None else OutputsByText(self.corpus, teacher)
        reader = self.texts.reader.with_auto_budgets(self.schedule.budgets)
        unit = self.model.dial_settings.unit
        return reader.with_fragmenters(self.model.lexicon, fragmenters, unit, outputs)
