import inspect
import random
from functools import partial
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
from allennlp.training import GradientDescentTrainer, Trainer

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.components.readers.header import task_in
from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.checks import checked_count
from allennlp_budget.training import archiving  # noqa: F401
from allennlp_budget.training.epoch_loader import seed_everything
from allennlp_budget.training.held_out import HeldOut
from allennlp_budget.training.model_labels import label_with_model
from allennlp_budget.training.phases import Phases, loader_maker
from allennlp_budget.training.student import StudentTraining
from allennlp_budget.training.teachers.teacher import Teacher
from allennlp_budget.training.texts import Texts
from allennlp_budget.training.transformer_phases import TransformerPhases
from allennlp_budget.training.vectors.file import FileVectors
from allennlp_budget.training.vectors.source import WordVectors, check_takes_vectors
from allennlp_budget.training.vocabulary import save_vocabulary, vocabulary_of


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
    teacher : `Teacher`, optional
    student_training : `StudentTraining`, optional
        For a transformer that has a `student`.
    labels_from_model : `bool`, optional (default = `False`)
        For "budget_fine_tuned": the texts need no labels, and get the model's own.
    sample_words : `int`, optional (default = `20000000`)
        The most words that selectors, the linear stage and the teacher hold in memory. A larger
        corpus is sampled for them. The classifier still reads all of it.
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
        min_batches_per_epoch: int = 1,
        unlabelled_data_path: Any = None,
        vectors: Any = None,
        teacher: Optional[Teacher] = None,
        student_training: Optional[StudentTraining] = None,
        labels_from_model: bool = False,
        sample_words: Any = 20_000_000,
        datasets_for_vocab_creation: Optional[list[str]] = None,
        ddp_accelerator: Optional[DdpAccelerator] = None,
    ) -> "DataAggregation":
        _check_distribution(datasets_for_vocab_creation, ddp_accelerator)
        if not model._params.get("student", None):
            student_training = None
        elif student_training is None:
            raise ConfigurationError('"model.student" needs "student_training"')
        _check_is_alone(
            student_training=student_training,
            labels_from_model=labels_from_model,
            unlabelled_data_path=unlabelled_data_path,
            teacher=teacher,
        )
        _check_keys(
            trainer=trainer,
            warm_start_trainer=warm_start_trainer,
            selector_trainer=selector_trainer,
        )
        folder = Path(serialization_dir)
        min_batches = checked_count(min_batches_per_epoch, "min_batches_per_epoch")
        # AllenNLP has removed the config's three seeds, after seeding the generators with them.
        seed = f"{random.getrandbits(63)} {np.random.randint(2**31)} {torch.initial_seed()}"  # noqa: NPY002
        readers = dict.fromkeys(["validation", "test"], validation_dataset_reader or dataset_reader)
        readers["train"] = dataset_reader
        paths = {"train": train_data_path, "validation": validation_data_path}
        paths = {name: path for name, path in (paths | {"test": test_data_path}).items() if path}
        if labels_from_model:
            device = trainer._params.get("cuda_device", None)
            label_with_model(model, device, readers, paths, folder / "model_labelled")

        held_out_texts = {name: Texts(readers[name], path) for name, path in paths.items()}
        del held_out_texts["train"]
        kept_out = list(held_out_texts.values())
        texts = Texts(readers["train"], paths["train"], unlabelled_data_path, kept_out)
        source = _source(vectors)
        sources = filter(None, [source, student_training.vectors if student_training else None])
        public_words = [word for each in sources for word in each.new_words()]
        vocab, census = vocabulary_of(folder, texts, vocabulary or Lazy(Vocabulary), public_words)
        task = task_in(vocab)
        if task.has_classes and len(task.names) < 2:
            found = "but the model gives every text" if labels_from_model else "not"
            labels = shown(task.names)
            raise InputError(
                f"{train_data_path}: training needs at least two labels, {found} {labels}"
            )

        seed_everything(seed)
        model_ = model.construct(vocab=vocab, serialization_dir=serialization_dir)
        if not isinstance(model_, BudgetedModel):
            raise ConfigurationError(
                f'"data_aggregation" needs a budgeted model, not {type(model_).__name__}'
            )
        model_.take_census(census)
        if source is not None:
            check_takes_vectors(model_)
        save_vocabulary(vocab, census, folder)

        # Only now can their readers find the model's labels, and so keep those whole.
        held_out: dict[str, HeldOut] = {}
        make_loader = (validation_data_loader or data_loader).construct
        for name, given in held_out_texts.items():
            loader = HeldOut(make_loader(reader=given.reader, data_path=given.path), given.path)
            loader.index_with(vocab)
            if loader.is_new_to(model_):
                held_out[name] = loader

        kind = partial(TransformerPhases, student_training)
        phases = (kind if isinstance(model_, PieceModel) else Phases)(
            folder=folder,
            model=model_,
            texts=texts,
            vectors=source,
            teacher=teacher,
            make_loader=loader_maker(data_loader, vocab, min_batches),
            validation_loader=held_out.get("validation"),
            trainer=trainer,
            warm_start_trainer=warm_start_trainer,
            selector_trainer=selector_trainer,
            sample_words=checked_count(sample_words, "sample_words"),
            seed=seed,
        )
        return cls(serialization_dir, model_, phases, held_out.get("test"), evaluate_on_test)  # type: ignore[arg-type]

    def run(self) -> dict[str, Any]:
        metrics, test = self.trainer.train(), self.evaluation_data_loader
        # Here and not in `finish`, which the first worker runs alone, on its own shard.
        if self.evaluate_on_test and isinstance(test, HeldOut):
            measured = test.metrics_of(self.model, self.trainer.cuda_device)
            metrics |= {f"test_{name}": value for name, value in measured.items()}
            self.evaluation_data_loader = None  # type: ignore[assignment]
        return metrics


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


def _check_keys(**trainers: Lazy[Trainer] | None) -> None:
    """AllenNLP's usual trainer takes any key, and would ignore a misspelt one."""
    arguments = inspect.signature(GradientDescentTrainer.from_partial_objects).parameters
    known = {*arguments, "type", "run_sanity_checks"} - {"kwargs"}
    for name, trainer in trainers.items():
        given = {} if trainer is None else trainer._params.as_dict(quiet=True)
        is_usual = given.get("type", "gradient_descent") == "gradient_descent"
        if is_usual and (unknown := sorted(given.keys() - known)):
            raise ConfigurationError(f'"{name}" has unknown keys: {shown(unknown)}')
