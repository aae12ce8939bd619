import gc
import json
import logging
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader, DatasetReader
from allennlp.models import Model
from allennlp.training import Trainer

from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.models.ngram_svm import NgramSvm
from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.components.readers.fragments import FragmentReader
from allennlp_budget.components.selectors.corpus import Corpus
from allennlp_budget.components.selectors.joint import JointSelector
from allennlp_budget.components.selectors.phase import SelectorPhase
from allennlp_budget.components.selectors.selector import LearnedSelector
from allennlp_budget.schema.settings import Settings
from allennlp_budget.training import workers
from allennlp_budget.training.checkpointer import save_atomically
from allennlp_budget.training.epoch_loader import seed_everything
from allennlp_budget.training.held_out import HeldOut
from allennlp_budget.training.sampling import sampled_corpus
from allennlp_budget.training.teacher import Teacher, linear_teacher_probs, whole_text_outputs

logger = logging.getLogger(__name__)

_CALIBRATION_TEXTS = 4000
# The last phase's trainer chooses these for every phase. AllenNLP sets the last three.
_SHARED_KEYS = "use_amp", "grad_scaling", "distributed", "local_rank", "world_size"


class MakeLoader(Protocol):
    def __call__(self, reader: DatasetReader, seed: str, instances: int | None) -> DataLoader: ...


class Phases(Trainer):
    """Runs Algorithm 1's phases in turn, each with one of AllenNLP's trainers.

    A phase that ends leaves a file to say so, and `--recover` goes past it. Each phase seeds its
    own random draws, so its result does not depend on whether the earlier ones were just run.
    Under `distributed` the first worker writes that file and all of them read it, so they agree.
    """

    def __init__(
        self,
        folder: Path,
        model: BudgetedModel,
        reader: DatasetReader,
        make_loader: MakeLoader,
        validation_loader: HeldOut | None,
        trainer: Lazy[Trainer],
        warm_start_trainer: Lazy[Trainer] | None,
        selector_trainer: Lazy[Trainer] | None,
        sample_words: int,
        seed: str,
    ) -> None:
        super().__init__(str(folder), cuda_device=trainer._params.get("cuda_device", None))
        self._folder = folder
        self._model = model.to(self.cuda_device)
        self._reader = reader
        self._make_loader = make_loader
        self._validation_loader = validation_loader
        self._trainer = trainer
        self._warm_start_trainer = warm_start_trainer
        self._selector_trainer = selector_trainer
        self._sample_words = sample_words
        self._seed = seed
        self._has_epochs = trainer._params.get("num_epochs", None) != 0
        self._classifier_trainer: Trainer | None = None
        for name, _ in reader.plan if isinstance(reader, FragmentReader) else []:
            model.dials().fragmenter(
                Settings(selector=name)
            )  # A wrong name should not wait for the last phase.
        if trainer._params.get("use_amp", False) and self.cuda_device.type == "cpu":
            raise ConfigurationError('"use_amp" needs a GPU; set "trainer.cuda_device"')

    def train(self) -> dict[str, Any]:
        self._model.task = self._model.task.fitted(self._corpus.labels)
        if not self._has_epochs and self._warm_start_trainer is None:
            for part in set(self._model.children()) - {self._model.selectors}:
                part.requires_grad_(False)
        learned = [
            (name, selector)
            for name, selector in self._model.selectors.items()
            if isinstance(selector, LearnedSelector)
        ]
        # The quick ones go first, so that a fault in one of them shows at once. Joint ones come
        # before the warm start: a classifier that already fits the data has little to tell them.
        for name, selector in sorted(learned, key=lambda each: isinstance(each[1], JointSelector)):
            self._train_selector(name, selector)
        if self._model.linear_stage is not None:
            self._fit_linear_stage(self._model.linear_stage)
        if self._warm_start_trainer is not None:
            self._warm_start(self._warm_start_trainer)
        return self._train_classifier()

    def get_best_weights_path(self) -> str | None:
        """What Ctrl-C archives. Weights from before the last phase are no finished model."""
        if self._classifier_trainer is None:
            return None
        return self._classifier_trainer.get_best_weights_path()

    def _train_selector(self, name: str, selector: LearnedSelector) -> None:
        folder, seed = self._folder / "selectors" / name, f"{self._seed} selector {name}"

        def train(model: Model) -> None:
            if self._selector_trainer is None:
                raise ConfigurationError(f'the selector "{name}" needs a "selector_trainer"')
            self._train_on_whole_texts(self._selector_trainer, model, folder, seed)

        if not _is_done(folder / "finished.th"):
            logger.info("Training the selector %r", name)
            folder.mkdir(parents=True, exist_ok=True)
            seed_everything(seed)
            selector.learn(SelectorPhase(self._model, self._corpus, train))
            _save(folder / "finished.th", self._model.state_dict)
        self._load_weights(folder / "finished.th")

    def _fit_linear_stage(self, svm: NgramSvm) -> None:
        def fitted() -> object:
            logger.info("Fitting the linear stage")
            svm.fit(self._corpus)
            return svm.state_dict()

        svm.load_state_dict(_made_once(self._folder / "linear_stage.th", fitted))

    def _warm_start(self, trainer: Lazy[Trainer]) -> None:
        folder, model = self._folder / "warm_start", self._model
        if not _is_done(folder / "finished.th"):
            folder.mkdir(exist_ok=True)
            taught = model if isinstance(model, WordModel) else None
            # Now, and not afterwards: training leaves a large heap, which these fits would add to.
            linear = _made_once(
                folder / "linear_teacher.th",
                lambda: taught and linear_teacher_probs(taught, self._corpus),
            )
            logger.info("Training the classifier on whole texts")
            self._train_on_whole_texts(trainer, model, folder, f"{self._seed} warm start")
            if taught and taught.imitation.needs_teacher:
                _save(
                    folder / "teacher.th", lambda: whole_text_outputs(taught, self._corpus, linear)
                )
            _save(folder / "finished.th", model.state_dict)
        self._load_weights(folder / "finished.th")

    def _train_on_whole_texts(
        self, trainer: Lazy[Trainer], model: Model, folder: Path, seed: str
    ) -> None:
        given = self._trainer._params
        trainer.construct(
            model=model,
            serialization_dir=str(folder),
            data_loader=self._make_loader(self._reader, seed, self._sample[1]),
            cuda_device=-1 if self.cuda_device.type == "cpu" else self.cuda_device.index,
            ddp_accelerator=self._accelerator(),
            **{key: given[key] for key in _SHARED_KEYS if key in given},
        ).train()

    def _train_classifier(self) -> dict[str, Any]:
        finished, best = self._folder / "finished.json", self._folder / "best.th"
        if not _is_done(finished):
            self._calibrate()
            result = self._train_on_fragments() if self._has_epochs else self._validate()
            _save(best, self._model.state_dict)
            if not workers.rank():
                with atomic_path(finished) as scratch:
                    scratch.write_text(json.dumps(result), encoding="utf-8")
            workers.wait_for_all()
        self._load_weights(best)
        metrics: dict[str, Any] = json.loads(finished.read_text(encoding="utf-8"))
        return metrics

    def _train_on_fragments(self) -> dict[str, Any]:
        logger.info("Training the classifier")
        reader = self._fragment_reader()
        each = reader.instances_per_text if isinstance(reader, FragmentReader) else 1
        loader = self._make_loader(reader, f"{self._seed} classifier", each * self._sample[1])
        self._classifier_trainer = self._trainer.construct(
            model=self._model,
            serialization_dir=str(self._folder),
            data_loader=loader,
            validation_data_loader=self._validation_loader,
            ddp_accelerator=self._accelerator(),
        )
        result = self._classifier_trainer.train()
        self._load_weights(self._folder / "best.th")
        self._calibrate()  # The embedder's own ranking has gone on learning.
        return result

    def _validate(self) -> dict[str, Any]:
        loader = self._validation_loader
        metrics = {} if loader is None else loader.metrics_of(self._model, self.cuda_device)
        return {f"validation_{name}": value for name, value in metrics.items()}

    def _accelerator(self) -> workers.Accelerator | None:
        if workers.count() == 1:
            return None
        gc.collect()  # Until the last phase's wrapper is gone, its hooks stay on the parameters.
        return workers.Accelerator(self.cuda_device)

    @cached_property
    def _sample(self) -> tuple[Corpus, int]:
        instances = self._make_loader(self._reader, f"{self._seed} corpus", None).iter_instances()
        return sampled_corpus(instances, self._model, self._sample_words)

    @property
    def _corpus(self) -> Corpus:
        return self._sample[0]

    def _calibrate(self) -> None:
        texts = self._corpus.sample(_CALIBRATION_TEXTS)
        for name in self._model.selectors:
            self._model.selectors.named(name).calibrate(texts)

    def _fragment_reader(self) -> DatasetReader:
        model, reader = self._model, self._reader
        if not isinstance(reader, FragmentReader):
            return reader
        scorers = {
            name: model.selectors.named(name or model.selector_name).for_training(self._corpus)
            for name in dict(reader.plan)
        }
        # The model applies the word cap and the vocabulary's size.
        fragmenters = [
            replace(
                model.dials().fragmenter(Settings(fraction, sys.maxsize, selector=name)),
                scorer=scorers[name],
                vocab_size=None,
            )
            for name, fraction in reader.plan
        ]
        outputs = self._folder / "warm_start" / "teacher.th"
        teacher = Teacher(self._corpus, torch.load(outputs)) if outputs.exists() else None
        return reader.with_fragmenters(model.lexicon, fragmenters, model.cutting.unit, teacher)

    def _load_weights(self, path: Path) -> None:
        self._model.load_state_dict(torch.load(path, map_location="cpu"))


def _is_done(path: Path) -> bool:
    """All the workers look before any goes on, or a slow one might find a quick one's file."""
    return bool(workers.largest(path.exists()))


def _save(path: Path, make: Callable[[], object]) -> None:
    workers.wait_for_all()
    if not workers.rank():
        save_atomically(make(), path)
    workers.wait_for_all()


def _made_once(path: Path, make: Callable[[], object]) -> Any:
    if not _is_done(path):
        _save(path, make)
    return torch.load(path)
