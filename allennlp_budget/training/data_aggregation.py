import logging
import random
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any, Optional

import numpy as np
import torch
from allennlp.commands.train import TrainModel
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import is_distributed
from allennlp.data import DataLoader, DatasetReader, Vocabulary
from allennlp.models import Model
from allennlp.training import Trainer

from allennlp_budget.dataset_readers.fields import TARGET_NAMESPACE, label_in
from allennlp_budget.errors import InputError, shown
from allennlp_budget.files.atomic import atomic_path
from allennlp_budget.files.records import known_spelling
from allennlp_budget.models.budgeted import BudgetedModel
from allennlp_budget.selection.budget import checked_count
from allennlp_budget.training.epoch_loader import EpochLoader, seed_everything
from allennlp_budget.training.stages import Stages
from allennlp_budget.training.word_vectors import start_from_vectors

logger = logging.getLogger(__name__)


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
    vectors : `str`, optional
        A file or URL of word vectors in GloVe's text format, from which the embedding starts.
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
        vectors: Optional[str] = None,
    ) -> "DataAggregation":
        if is_distributed():
            raise ConfigurationError('"data_aggregation" runs in one process; remove "distributed"')
        min_batches = checked_count(min_batches_per_epoch, "min_batches_per_epoch")
        # AllenNLP has removed the config's three seeds, after seeding the generators with them.
        seed = f"{random.getrandbits(63)} {np.random.randint(2**31)} {torch.initial_seed()}"  # noqa: NPY002

        def held_out(path: Any) -> DataLoader | None:
            if path is None:
                return None
            return (validation_data_loader or data_loader).construct(
                reader=validation_dataset_reader or dataset_reader, data_path=path
            )

        validation_loader, test_loader = held_out(validation_data_path), held_out(test_data_path)

        vocab_folder = Path(serialization_dir) / "vocabulary"
        if vocab_folder.exists():
            vocab = Vocabulary.from_files(vocab_folder)
        else:
            texts = dataset_reader.read(train_data_path)
            vocab = (vocabulary or Lazy(Vocabulary)).construct(instances=texts)
        is_regression = TARGET_NAMESPACE in vocab.get_namespaces()
        labels = set(vocab.get_token_to_index_vocabulary("labels"))
        if len(labels) < 2 and not is_regression:
            raise InputError(
                f"{train_data_path}: training needs at least two labels, not {shown(list(labels))}"
            )
        for path, loader in (
            (validation_data_path, validation_loader),
            (test_data_path, test_loader),
        ):
            if loader is not None:
                _check_labels(path, loader, None if is_regression else labels)
                loader.index_with(vocab)

        seed_everything(seed)
        model_ = model.construct(vocab=vocab, serialization_dir=serialization_dir)
        if not isinstance(model_, BudgetedModel):
            raise ConfigurationError(
                f'"data_aggregation" needs a budgeted model, not {type(model_).__name__}'
            )
        if vectors is not None:
            start_from_vectors(model_, vectors)
        if not vocab_folder.exists():
            with atomic_path(vocab_folder) as scratch:
                vocab.save_to_files(str(scratch))

        def training_loader(reader: DatasetReader, stage_seed: str) -> DataLoader:
            read = partial(data_loader.construct, reader=reader, data_path=train_data_path)
            return EpochLoader(read, vocab, stage_seed, min_batches)

        stages = Stages(
            folder=Path(serialization_dir),
            model=model_,
            reader=dataset_reader,
            make_loader=training_loader,
            validation_loader=validation_loader,
            trainer=trainer,
            warm_start_trainer=warm_start_trainer,
            selector_trainer=selector_trainer,
            seed=seed,
        )
        return cls(serialization_dir, model_, stages, test_loader, evaluate_on_test)  # type: ignore[arg-type]


def _check_labels(path: Any, loader: DataLoader, known: set[str] | None) -> None:
    """`known` is None for a regression."""
    labels = list(map(label_in, loader.iter_instances()))
    if any(isinstance(label, dict) != (known is None) for label in labels):
        raise ConfigurationError('dataset_reader and validation_dataset_reader differ in "task"')
    if known is None:
        return
    counts = Counter(labels)
    unseen = [label for label in counts if known_spelling(str(label), known) not in known]
    if len(unseen) == len(counts):
        raise InputError(
            f"{path}: none of its labels {shown(unseen)} is among the training labels "
            f"{shown(sorted(known))}; check train_data_path and validation_data_path"
        )
    if unseen:
        logger.warning(
            "%s: %d texts have labels that training lacks, and count as errors: %s",
            path,
            sum(counts[label] for label in unseen),
            shown(unseen),
        )
