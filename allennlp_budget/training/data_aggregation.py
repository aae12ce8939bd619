import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Optional

import numpy as np
import torch
from allennlp.commands.train import TrainModel
from allennlp.common import Lazy, Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import is_distributed
from allennlp.data import DataLoader, DatasetReader, Vocabulary
from allennlp.models import Model
from allennlp.nn.parallel import DdpAccelerator
from allennlp.training import Trainer
from more_itertools import always_iterable

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.components.readers.header import task_in
from allennlp_budget.core.fingerprints import fingerprint
from allennlp_budget.errors import InputError, shown
from allennlp_budget.fitting.census import Census
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.fitting.split import Parts
from allennlp_budget.schema.checks import checked_count
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings
from allennlp_budget.training import archiving, workers  # noqa: F401
from allennlp_budget.training.epoch_loader import seed_everything
from allennlp_budget.training.held_out import usable
from allennlp_budget.training.job import Job, Run
from allennlp_budget.training.model_labels import labelled_by_model
from allennlp_budget.training.once import on_first_worker
from allennlp_budget.training.phases import BEST_WEIGHTS
from allennlp_budget.training.pipeline import Sources, train_model
from allennlp_budget.training.sampling import sampled
from allennlp_budget.training.student import StudentTraining
from allennlp_budget.training.teachers.frozen_encoder import FrozenEncoderTeacher
from allennlp_budget.training.teachers.source import TeacherSource
from allennlp_budget.training.texts import Texts
from allennlp_budget.training.trainers import Trainers, settings_of
from allennlp_budget.training.vectors.file import FileVectors
from allennlp_budget.training.vectors.source import WordVectors, check_takes_vectors
from allennlp_budget.training.vocabulary import (
    LabelNames,
    known_words,
    save_vocabulary,
    vocabulary_of,
)

_VALIDATION_BATCH_SIZE = 256


@TrainModel.register("data_aggregation", constructor="from_partial_objects")
class DataAggregation(TrainModel):
    """Algorithm 1 (Parvez et al.) in one `allennlp train`: selectors, fragments, classifier.

    Registered as a `TrainModel` with name "data_aggregation", which is a config's top-level
    `type`. The vocabulary comes from the whole training texts. Beside AllenNLP's usual top-level
    keys it takes these.

    # Parameters

    warm_start_trainer : `Trainer`, optional
        Trains the classifier on whole texts before it meets any fragment.
    selector_trainer : `Trainer`, optional
        Trains each selector that learns by gradient descent.
    min_batches_per_epoch : `int`, optional (default = `1`)
        An epoch reads a small corpus several times over, until it has this many batches.
    unlabelled_data_path : `str` or `list[str]`, optional
        Texts for `vectors` to learn from and for `teacher` to label. The model knows their words.
    vectors : `WordVectors` or `str`, optional
        The embedding starts from them, and the linear stage folds them in. A string is a file or
        URL in GloVe's text format.
    teacher : `TeacherSource`, optional
    student_training : `StudentTraining`, optional
        For a transformer that has a `student`.
    labels_from_model : `bool`, optional (default = `False`)
        For "budget_fine_tuned": the texts need no labels, and get the model's own.
    sample_words : `int`, optional (default = `20000000`)
        The most words that the selectors and the linear stage hold in memory. A larger corpus
        is sampled for them. The classifier still reads all of it.
    workload : `dict`, optional
        `texts` and their mean number of `words`, if the schedule is not to measure those.
    """

    @classmethod
    def from_partial_objects(  # type: ignore[override]
        cls,
        serialization_dir: str,
        dataset_reader: DatasetReader,
        train_data_path: Any,
        model: Lazy[Model],
        data_loader: Lazy[DataLoader],
        trainer: Lazy[Trainer],
        warm_start_trainer: Optional[Lazy[Trainer]] = None,
        selector_trainer: Optional[Lazy[Trainer]] = None,
        vocabulary: Optional[Lazy[Vocabulary]] = None,
        validation_dataset_reader: Optional[DatasetReader] = None,
        validation_data_path: Any = None,
        validation_data_loader: Optional[Lazy[DataLoader]] = None,
        test_data_path: Any = None,
        evaluate_on_test: bool = False,
        min_batches_per_epoch: Any = 1,
        unlabelled_data_path: Any = None,
        vectors: Any = None,
        teacher: Optional[TeacherSource] = None,
        student_training: Optional[StudentTraining] = None,
        labels_from_model: bool = False,
        sample_words: Any = 20_000_000,
        datasets_for_vocab_creation: Optional[list[str]] = None,
        ddp_accelerator: Optional[DdpAccelerator] = None,
        workload: Optional[dict[str, float]] = None,
        given_parts: Optional[Parts] = None,
    ) -> "DataAggregation":
        """`given_parts` has the records of the paths, if the caller has read them already."""
        _check_distribution(datasets_for_vocab_creation, ddp_accelerator)
        if not settings_of(model).get("student"):
            student_training = None
        elif student_training is None:
            raise ConfigurationError('"model.student" needs "student_training"')
        _check_is_alone(
            student_training=student_training,
            labels_from_model=labels_from_model,
            unlabelled_data_path=unlabelled_data_path,
            teacher=teacher,
        )
        trainers = Trainers(
            data_loader, trainer, warm_start_trainer, selector_trainer, min_batches_per_epoch
        )
        sources = Sources(_source(vectors), teacher, student_training)
        device = _device_of(trainer)
        folder = Path(serialization_dir)
        # AllenNLP has removed the config's three seeds, after seeding the generators with them.
        seed = f"{random.getrandbits(63)} {np.random.randint(2**31)} {torch.initial_seed()}"  # noqa: NPY002

        held_out_reader = validation_dataset_reader or dataset_reader
        paths = {"validation": validation_data_path, "test": test_data_path}
        sets = {name: Texts(held_out_reader, path) for name, path in paths.items() if path}
        sets["train"] = on_disk = Texts(dataset_reader, train_data_path)
        if given_parts is None:
            unlabelled = _unlabelled(on_disk, unlabelled_data_path)
        else:
            unlabelled = list(given_parts.unlabelled) or _unlabelled(on_disk, unlabelled_data_path)
            given = {"train": given_parts.train, "validation": given_parts.valid}
            sets |= {name: sets[name].replaced_by(given[name]) for name in given if name in sets}
        if labels_from_model:
            kind = on_disk.own_reader("labels_from_model").task
            sets = labelled_by_model(model, kind, device, sets, folder / "model_labelled")
        texts = sets.pop("train")
        unlabelled = _without_held_out(unlabelled, list(sets.values()))

        census = Census(_public_words(sources))
        labels = LabelNames()
        most_words = checked_count(sample_words, "sample_words")
        split_texts, size = sampled(labels.noting(texts.records()), census.add, most_words)
        census.add(unlabelled)
        if size < workers.count():
            needed = f"{workers.count()} workers need at least {workers.count()} training texts"
            raise InputError(f"{needed}, not {size}")
        vocab = vocabulary_of(folder, vocabulary or Lazy(Vocabulary), census, labels)
        _check_labels(vocab, train_data_path, labels_from_model)

        seed_everything(seed)
        network = _checked(model.construct(vocab=vocab, serialization_dir=str(folder)), sources)
        on_first_worker(lambda: save_vocabulary(vocab, census, folder))
        task = network.task.fitted([record.label for record in split_texts.records])
        corpus = Corpus(task, known_words(vocab, census), split_texts)

        # Only now can their readers find the model's labels, and so keep those whole.
        held_out = {
            name: usable(list(each.records()), each.path, task, corpus.vocabulary.seen)
            for name, each in sets.items()
        }
        batch_size = settings_of(validation_data_loader).get("batch_size")
        run = Run(
            device=device,
            valid=held_out.get("validation", []),
            unlabelled=unlabelled,
            validation_batch_size=batch_size or _VALIDATION_BATCH_SIZE,
            sample_words=most_words,
            may_skip_readers=given_parts is not None,
        )
        network.to(device)
        job = Job(run, folder, seed, network, trainers, texts, corpus, size, workload or {})
        for name, _ in job.plan:  # A wrong name should not wait for the last phase.
            network.dials().fragmenter(Settings(selector=name))
        test = held_out.get("test", []) if evaluate_on_test else []
        return cls(serialization_dir, network, _Phases(job, sources, test))


class _Phases(Trainer):
    """All the phases, as the one trainer that `allennlp train` runs."""

    def __init__(self, job: Job, sources: Sources, test: Sequence[Record]) -> None:
        super().__init__(str(job.folder), cuda_device=job.run.device)
        self._job = job
        self._sources = sources
        self._test = test

    def train(self) -> dict[str, Any]:
        metrics = train_model(self._job, self._sources)
        # Here and not in `TrainModel.finish`, which the first worker runs alone, on its own shard.
        if self._test:
            measured = self._job.held_out(self._test).metrics_of(self._job.model)
            metrics |= {f"test_{name}": value for name, value in measured.items()}
        return metrics

    def get_best_weights_path(self) -> str | None:
        """Give what Ctrl-C archives. Weights from before the last phase are no finished model."""
        path = self._job.folder / BEST_WEIGHTS
        return str(path) if path.exists() else None


def _device_of(trainer: Lazy[Trainer]) -> torch.device:
    settings = settings_of(trainer)
    device = Trainer(cuda_device=settings.get("cuda_device")).cuda_device
    if settings.get("use_amp") and device.type == "cpu":
        raise ConfigurationError('"use_amp" needs a GPU; set "trainer.cuda_device"')
    return device


def _unlabelled(texts: Texts, paths: Any) -> list[Record]:
    """Read the texts of these files as the training texts are read, but without any labels."""
    return [
        Record(record.texts, phrases=record.phrases)
        for path in always_iterable(paths or ())
        for record in texts.own_reader("unlabelled_data_path").without_labels(path)
    ]


def _without_held_out(unlabelled: list[Record], held_out: Sequence[Texts]) -> list[Record]:
    """The validation and test texts must stay new to the model."""
    if not unlabelled:
        return []
    taken = {fingerprint(record.texts) for texts in held_out for record in texts.records()}
    return [record for record in unlabelled if fingerprint(record.texts) not in taken]


def _public_words(sources: Sources) -> list[str]:
    students = sources.student_training and sources.student_training.vectors
    return [word for each in (sources.vectors, students) if each for word in each.new_words()]


def _check_labels(vocab: Vocabulary, path: Any, are_the_model_s: bool) -> None:
    task = task_in(vocab)
    if task.has_classes and len(task.names) < 2:
        found = "but the model gives every text" if are_the_model_s else "not"
        raise InputError(f"{path}: training needs at least two labels, {found} {shown(task.names)}")


def _checked(model: Model, sources: Sources) -> BudgetedModel:
    """Refuse a model that cannot learn from what the config gives it."""
    if not isinstance(model, BudgetedModel):
        raise ConfigurationError(
            f'"data_aggregation" needs a budgeted model, not {type(model).__name__}'
        )
    if sources.vectors is not None:
        check_takes_vectors(model)
    if sources.teacher is not None and not (model.linear_stage and model.task.has_classes):
        raise ConfigurationError('a teacher needs classes, single texts and a "linear_stage"')
    has_encoder = isinstance(model, WordModel) and model.frozen_encoder is not None
    if has_encoder and not isinstance(sources.teacher, FrozenEncoderTeacher):
        raise ConfigurationError('"model.frozen_encoder" needs the teacher "frozen_encoder"')
    return model


def _source(vectors: Any) -> WordVectors | None:
    if vectors is None:
        return None
    if isinstance(vectors, str):
        return FileVectors(vectors)
    return WordVectors.from_params(vectors if isinstance(vectors, Params) else Params(vectors))


def _check_distribution(
    vocab_sources: list[str] | None, accelerator: DdpAccelerator | None
) -> None:
    # Under `distributed`, AllenNLP itself makes the vocabulary, and by default from all the data.
    if vocab_sources != ["train"] and (vocab_sources is not None or is_distributed()):
        raise ConfigurationError('"datasets_for_vocab_creation" must be ["train"]')
    if accelerator is not None:
        raise ConfigurationError('"data_aggregation" sets up DDP itself; remove "ddp_accelerator"')


def _check_is_alone(**given: object) -> None:
    for key, value in given.items():
        if value and is_distributed():
            raise ConfigurationError(f'"{key}" runs in one process; remove "distributed"')
