import json
import logging
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader, DatasetReader
from allennlp.models import Model
from allennlp.training import Trainer

from allennlp_budget.dataset_readers.fragments import FragmentReader
from allennlp_budget.files.atomic import atomic_path
from allennlp_budget.models.budgeted import BudgetedModel
from allennlp_budget.models.linear_stage import LinearStage
from allennlp_budget.models.word_model import WordModel
from allennlp_budget.selectors.corpus import Corpus
from allennlp_budget.selectors.joint import JointSelector
from allennlp_budget.selectors.selector import LearnedSelector
from allennlp_budget.selectors.stage import SelectorStage
from allennlp_budget.training.checkpointer import save_atomically
from allennlp_budget.training.epoch_loader import seed_everything
from allennlp_budget.training.teacher import Teacher, linear_teacher_probs, whole_text_outputs

logger = logging.getLogger(__name__)

_CALIBRATION_TEXTS = 4000


class Stages(Trainer):
    """Runs Algorithm 1's stages in turn, each with one of AllenNLP's trainers.

    A stage that ends leaves a file to say so, and `--recover` goes past it. Each stage seeds its
    own random draws, so its result does not depend on whether the earlier ones were just run.
    """

    def __init__(
        self,
        folder: Path,
        model: BudgetedModel,
        reader: DatasetReader,
        make_loader: Callable[[DatasetReader, str], DataLoader],
        validation_loader: DataLoader | None,
        trainer: Lazy[Trainer],
        warm_start_trainer: Lazy[Trainer] | None,
        selector_trainer: Lazy[Trainer] | None,
        seed: str,
    ) -> None:
        # One key, "trainer.cuda_device", chooses the device of every stage.
        super().__init__(str(folder), cuda_device=trainer._params.get("cuda_device", None))
        self._folder = folder
        self._model = model.to(self.cuda_device)
        self._reader = reader
        self._make_loader = make_loader
        self._validation_loader = validation_loader
        self._trainer = trainer
        self._warm_start_trainer = warm_start_trainer
        self._selector_trainer = selector_trainer
        self._seed = seed
        self._classifier_trainer: Trainer | None = None
        for name, _ in reader.plan if isinstance(reader, FragmentReader) else []:
            model.reading(selector=name)  # A wrong name should not wait for the last stage.

    def train(self) -> dict[str, Any]:
        self._model.task.fit(self._corpus.labels)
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
        """What Ctrl-C archives. Weights from before the last stage are no finished model."""
        if self._classifier_trainer is None:
            return None
        return self._classifier_trainer.get_best_weights_path()

    def _train_selector(self, name: str, selector: LearnedSelector) -> None:
        folder = self._folder / "selectors" / name
        finished = folder / "finished.th"
        if finished.exists():
            self._load_weights(finished)
            return
        logger.info("Training the selector %r", name)
        folder.mkdir(parents=True, exist_ok=True)
        seed = f"{self._seed} selector {name}"

        def train(model: Model) -> None:
            if self._selector_trainer is None:
                raise ConfigurationError(f'the selector "{name}" needs a "selector_trainer"')
            self._train_on_whole_texts(self._selector_trainer, model, folder, seed)

        seed_everything(seed)
        selector.learn(SelectorStage(self._model, self._corpus, train))
        save_atomically(self._model.state_dict(), finished)

    def _fit_linear_stage(self, stage: LinearStage) -> None:
        finished = self._folder / "linear_stage.th"
        if finished.exists():
            stage.load_state_dict(torch.load(finished))
            return
        logger.info("Fitting the linear stage")
        stage.fit(self._corpus, self._model.task.names)
        save_atomically(stage.state_dict(), finished)

    def _warm_start(self, trainer: Lazy[Trainer]) -> None:
        folder = self._folder / "warm_start"
        if (folder / "finished.th").exists():
            self._load_weights(folder / "finished.th")
            return
        # Now, and not afterwards: training leaves a large heap, which these fits would add to.
        model = self._model
        teaches = isinstance(model, WordModel) and model.imitation.needs_teacher
        linear = linear_teacher_probs(model, self._corpus) if isinstance(model, WordModel) else None
        logger.info("Training the classifier on whole texts")
        folder.mkdir(exist_ok=True)
        self._train_on_whole_texts(trainer, self._model, folder, f"{self._seed} warm start")
        if teaches:
            assert isinstance(model, WordModel)
            outputs = whole_text_outputs(model, self._corpus, linear)
            save_atomically(outputs, folder / "teacher.th")
        save_atomically(self._model.state_dict(), folder / "finished.th")

    def _train_on_whole_texts(
        self, trainer: Lazy[Trainer], model: Model, folder: Path, seed: str
    ) -> None:
        trainer.construct(
            model=model,
            serialization_dir=str(folder),
            data_loader=self._make_loader(self._reader, seed),
            cuda_device=-1 if self.cuda_device.type == "cpu" else self.cuda_device.index,
        ).train()

    def _train_classifier(self) -> dict[str, Any]:
        finished = self._folder / "finished.json"
        if not finished.exists():
            logger.info("Training the classifier")
            self._calibrate()
            self._classifier_trainer = self._trainer.construct(
                model=self._model,
                serialization_dir=str(self._folder),
                data_loader=self._make_loader(self._fragment_reader(), f"{self._seed} classifier"),
                validation_data_loader=self._validation_loader,
            )
            result = self._classifier_trainer.train()
            # The embedder's own ranking has gone on learning.
            self._load_weights(self._folder / "best.th")
            self._calibrate()
            save_atomically(self._model.state_dict(), self._folder / "best.th")
            with atomic_path(finished) as scratch:
                scratch.write_text(json.dumps(result), encoding="utf-8")
        self._load_weights(self._folder / "best.th")
        metrics: dict[str, Any] = json.loads(finished.read_text(encoding="utf-8"))
        return metrics

    @cached_property
    def _corpus(self) -> Corpus:
        instances = self._make_loader(self._reader, f"{self._seed} corpus").iter_instances()
        rows = self._model.vocab.get_vocab_size("tokens")
        return Corpus.of(instances, self._model.lexicon, rows)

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
        readings = [
            replace(
                model.reading(fraction, sys.maxsize, selector=name),
                scorer=scorers[name],
                vocab_size=None,
            )
            for name, fraction in reader.plan
        ]
        outputs = self._folder / "warm_start" / "teacher.th"
        teacher = Teacher(self._corpus, torch.load(outputs)) if outputs.exists() else None
        return reader.with_readings(model.lexicon, readings, model.cutting.unit, teacher)

    def _load_weights(self, path: Path) -> None:
        self._model.load_state_dict(torch.load(path, map_location="cpu"))
