import gc
import json
import logging
import sys
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol

import numpy as np
import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader, DatasetReader, Vocabulary
from allennlp.models import Model
from allennlp.training import Trainer

from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.components.readers.fragments import FragmentReader
from allennlp_budget.components.selectors.context import ContextSelector
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.components.selectors.joint import JointSelector
from allennlp_budget.components.selectors.phase import SelectorPhase
from allennlp_budget.components.selectors.selector import LearnedSelector, Selector
from allennlp_budget.core.cut import Scores
from allennlp_budget.core.dials import WORDS
from allennlp_budget.evaluation.cross_validated import cross_validation_of
from allennlp_budget.evaluation.thresholds import with_thresholds
from allennlp_budget.schema.settings import Settings
from allennlp_budget.schema.tasks.multilabel import Multilabel
from allennlp_budget.schema.tasks.task import Logits
from allennlp_budget.training import workers
from allennlp_budget.training.epoch_loader import EpochLoader, seed_everything
from allennlp_budget.training.held_out import HeldOut
from allennlp_budget.training.joining import fit_join, fit_thresholds
from allennlp_budget.training.once import is_done, made_once, save
from allennlp_budget.training.promising import frontiers
from allennlp_budget.training.sampling import corpus_of, sampled_corpus
from allennlp_budget.fitting.schedule import Workload
from allennlp_budget.training.shortfall import shortfall
from allennlp_budget.training.teachers.frozen_encoder import FrozenEncoderTeacher
from allennlp_budget.training.teachers.teacher import Lesson, Teacher
from allennlp_budget.fitting.teaching import questions, write_taught
from allennlp_budget.training.texts import Texts
from allennlp_budget.training.vectors.linear_stage import (
    start_from_linear_stage,
    starts_from_linear_stage,
)
from allennlp_budget.training.vectors.source import WordVectors, start_from_vectors
from allennlp_budget.training.warm_answers import (
    WarmAnswers,
    imitates_linear_stage,
    whole_text_outputs,
)

logger = logging.getLogger(__name__)

_CALIBRATION_TEXTS = 4000
_LINEAR_STAGE = "linear_stage.th"
# The last phase's trainer chooses these for every phase. AllenNLP sets the last three.
_SHARED_KEYS = "use_amp", "grad_scaling", "distributed", "local_rank", "world_size"


class MakeLoader(Protocol):
    def __call__(self, texts: Texts, seed: str, instances: int | None) -> DataLoader: ...


def loader_maker(loader: Lazy[DataLoader], vocab: Vocabulary, min_batches: int) -> MakeLoader:
    def make(texts: Texts, seed: str, instances: int | None) -> DataLoader:
        read = partial(loader.construct, reader=texts.reader, data_path=texts.path)
        return EpochLoader(read, vocab, seed, min_batches, instances)

    return make


class Phases(Trainer):
    """Runs Algorithm 1's phases in turn, each with one of AllenNLP's trainers.

    A phase that ends leaves a file to say so, and `--recover` goes past it. Each phase seeds its
    own random draws, so its result does not depend on whether the earlier ones were just run.
    """

    def __init__(
        self,
        folder: Path,
        model: BudgetedModel,
        texts: Texts,
        vectors: WordVectors | None,
        teacher: Teacher | None,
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
        self._texts, self._source, self._teacher = texts, vectors, teacher
        self._vectors: Matrix | None = None
        self._linear_logits: torch.Tensor | None = None
        self._effects: Scores | None = None
        self._make_loader = make_loader
        self._validation_loader = validation_loader
        self._trainer = trainer
        self._warm_start_trainer = warm_start_trainer
        self._selector_trainer = selector_trainer
        self._sample_words = sample_words
        self._seed = seed
        self._has_epochs = trainer._params.get("num_epochs", None) != 0
        self._classifier_trainer: Trainer | None = None
        self._cutting_selectors()  # A wrong name should not wait for the last phase.
        if teacher is not None and model.linear_stage is None:
            raise ConfigurationError('a teacher needs classes, single texts and a "linear_stage"')
        if model.frozen_encoder is not None and not isinstance(teacher, FrozenEncoderTeacher):
            raise ConfigurationError('"model.frozen_encoder" needs the teacher "frozen_encoder"')
        if trainer._params.get("use_amp", False) and self.cuda_device.type == "cpu":
            raise ConfigurationError('"use_amp" needs a GPU; set "trainer.cuda_device"')

    def train(self) -> dict[str, Any]:
        model = self._model
        model.frontier.array = model.light_frontier.array = np.zeros(0, np.uint8)
        metrics = self._learn()
        if model.task.has_classes:
            valid = [] if self._validation_loader is None else self._validation_loader.records
            make = partial(frontiers, model.eval(), valid)
            own, light = made_once(self._folder / "frontiers.th", make)
            model.frontier.array, model.light_frontier.array = own.numpy(), light.numpy()
        save(self._folder / "best.th", model.state_dict)
        return metrics

    def _learn(self) -> dict[str, Any]:
        self._model.task = self._model.task.fitted(self._corpus.labels)
        self._model.mean_weight = fmean(self._corpus.given_weights)
        if not self._has_epochs and self._warm_start_trainer is None:
            self._model.without_epochs()
        if self._source is not None:
            self._find_vectors(self._source)
        if self._teacher is not None:
            self._teach(self._teacher)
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
            self._fit_linear_stage()
        if starts_from_linear_stage(self._model):
            start_from_linear_stage(self._model, self._corpus)
        if self._warm_start_trainer is not None:
            self._warm_start(self._warm_start_trainer)
        return self._train_classifier()

    def get_best_weights_path(self) -> str | None:
        """What Ctrl-C archives. Weights from before the last phase are no finished model."""
        if self._classifier_trainer is None:
            return None
        return self._classifier_trainer.get_best_weights_path()

    def _find_vectors(self, source: WordVectors) -> None:
        def found() -> torch.Tensor:
            texts = [side for example in self._corpus.examples for side in example]
            others = [text for each in self._texts.unlabelled for text in each.texts]
            texts += self._model.lexicon.read(others).split()
            return torch.from_numpy(source.vectors(self._corpus.forms, texts))

        self._vectors = vectors = made_once(self._folder / "vectors.th", found).numpy()
        start_from_vectors(self._model, vectors)

    def _teach(self, teacher: Teacher) -> None:
        """From here on, the training texts are the labelled ones and those that it has answered."""
        folder, model = self._folder / "teacher", self._model
        taught = folder / "taught.jsonl"

        def teach() -> object:
            logger.info("Fitting the teacher")
            seed_everything(f"{self._seed} teacher")
            records = self._texts.labelled()
            corpus, words = corpus_of(records, model), model.selectors.named(WORDS)
            if isinstance(words, LearnedSelector) and not isinstance(words, JointSelector):
                words.learn(SelectorPhase(model, corpus, lambda _: None))
            assert model.linear_stage is not None
            linear = model.linear_stage.fit(corpus, self._vectors, all_folds=True)
            unlabelled = self._texts.unlabelled
            lesson = Lesson(model.eval(), records, unlabelled, corpus, linear.logits, folder)
            logits = teacher.learn(lesson)
            if asked := questions(teacher, lesson):
                write_taught(taught, teacher, lesson, asked)
            elif len(records) == len(self._corpus.labels):  # A second fit would be the same.
                fitted = model.linear_stage.state_dict(), *map(torch.from_numpy, linear)
                save(self._folder / _LINEAR_STAGE, lambda: fitted)
            if logits is not None and isinstance(model.task, Multilabel):
                own = with_thresholds(model.task, logits, model.task.codes(corpus.labels))
                corpus = replace(corpus, task=own)
            _cross_validate(model, logits, corpus)
            return model.state_dict()

        folder.mkdir(exist_ok=True)
        model.load_state_dict(made_once(folder / "finished.th", teach))
        if taught.exists():
            self._texts = self._texts.at(taught, model.task.kind)
            del self._sample

    def _train_selector(self, name: str, selector: LearnedSelector) -> None:
        folder, seed = self._folder / "selectors" / name, f"{self._seed} selector {name}"

        def train(model: Model) -> None:
            if self._selector_trainer is None:
                raise ConfigurationError(f'the selector "{name}" needs a "selector_trainer"')
            self._train_on_whole_texts(self._selector_trainer, model, folder, seed)

        if not is_done(folder / "finished.th"):
            logger.info("Training the selector %r", name)
            folder.mkdir(parents=True, exist_ok=True)
            seed_everything(seed)
            selector.learn(SelectorPhase(self._model, self._corpus, train))
            save(folder / "finished.th", self._model.state_dict)
        self._load_weights(folder / "finished.th")

    def _fit_linear_stage(self) -> None:
        model, svm = self._model, self._model.linear_stage
        assert svm is not None

        def fitted() -> object:
            logger.info("Fitting the linear stage")
            all_folds = imitates_linear_stage(model) or any(
                isinstance(each, ContextSelector) for each in self._cutting_selectors().values()
            )
            held_out = svm.fit(self._corpus, self._vectors, all_folds)
            return svm.state_dict(), *map(torch.from_numpy, held_out)

        state, logits, effects = made_once(self._folder / _LINEAR_STAGE, fitted)
        svm.load_state_dict(state)
        self._linear_logits, self._effects = logits, effects.numpy()
        if isinstance(model.task, Multilabel):  # Validation texts have the last word, if any.
            own, truths = logits.numpy(), model.task.codes(self._corpus.labels)
            model.task = with_thresholds(model.task, own[own.any(1)], truths[own.any(1)])
        if self._teacher is None:
            _cross_validate(model, logits.numpy(), self._corpus)

    def _warm_start(self, trainer: Lazy[Trainer]) -> None:
        folder, model = self._folder / "warm_start", self._model
        if not is_done(folder / "finished.th"):
            folder.mkdir(exist_ok=True)
            logger.info("Training the classifier on whole texts")
            with model.warming_up():
                self._train_on_whole_texts(trainer, model, folder, f"{self._seed} warm start")
                if isinstance(model, WordModel) and model.imitation.needs_teacher:
                    outputs = partial(whole_text_outputs, model, self._corpus, self._linear_logits)
                    save(folder / "teacher.th", outputs)
            save(folder / "finished.th", model.state_dict)
        self._load_weights(folder / "finished.th")

    def _train_on_whole_texts(
        self, trainer: Lazy[Trainer], model: Model, folder: Path, seed: str
    ) -> None:
        given, loader = self._trainer._params, self._make_loader(self._texts, seed, self._sample[1])
        self._scheduled(trainer, loader).construct(
            model=model,
            serialization_dir=str(folder),
            data_loader=loader,
            cuda_device=-1 if self.cuda_device.type == "cpu" else self.cuda_device.index,
            ddp_accelerator=self._accelerator(),
            **{key: given[key] for key in _SHARED_KEYS if key in given},
        ).train()

    def _train_classifier(self) -> dict[str, Any]:
        finished, best = self._folder / "finished.json", self._folder / "best.th"
        if not is_done(finished):
            self._calibrate()
            result = self._train_on_fragments() if self._has_epochs else {}
            fit_join(self._model, self._corpus, self._choosing_loader)
            fit_thresholds(self._model, self._choosing_loader)
            if self._model.task.has_classes or not self._has_epochs:
                final = self._validate()
                result |= final | {f"best_{k}": v for k, v in final.items() if self._has_epochs}
            if figures := self._model.cross_validation():
                metric = self._model.task.metric
                result[f"cross_validated_{metric}"] = figures.scores[metric]
            if self._validation_loader is not None:  # Those texts measure the whole model.
                self._model.take_cross_validation(None)
            result |= shortfall(self._model, self._corpus, self._validation_loader, result)
            save(best, self._model.state_dict)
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
        texts = Texts(reader, self._texts.path)
        loader = self._make_loader(texts, f"{self._seed} classifier", each * self._sample[1])
        is_warm = self._warm_start_trainer is not None
        self._classifier_trainer = self._scheduled(self._trainer, loader, is_warm, each).construct(
            model=self._model,
            serialization_dir=str(self._folder),
            data_loader=loader,
            validation_data_loader=self._choosing_loader,
            ddp_accelerator=self._accelerator(),
        )
        result = self._classifier_trainer.train()
        self._load_weights(self._folder / "best.th")
        self._calibrate()  # The embedder's own ranking has gone on learning.
        return result

    def _workload(self) -> Workload:
        return Workload.of(self._model, self._corpus, sum(workers.from_each(self._sample[1])))

    def _scheduled(
        self, trainer: Lazy[Trainer], loader: DataLoader, is_warm: bool = False, copies: int = 1
    ) -> Lazy[Trainer]:
        work = self._workload()
        own = work.after_warm_start() if is_warm else work.on_whole_texts(loader, copies)
        return own.fill(trainer, self._model.task)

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
        instances = self._make_loader(self._texts, f"{self._seed} corpus", None).iter_instances()
        return sampled_corpus(instances, self._model, self._sample_words)

    @cached_property
    def _choosing_loader(self) -> HeldOut | None:
        own = self._validation_loader
        return None if own is None else own.for_choices(self._model)

    @property
    def _corpus(self) -> Corpus:
        return replace(self._sample[0], task=self._model.task)

    def _calibrate(self) -> None:
        texts = self._corpus.sample(_CALIBRATION_TEXTS)
        for name in self._model.selectors:
            self._model.selectors.named(name).calibrate(texts)

    def _cutting_selectors(self) -> dict[str | None, Selector]:
        """Those that make the training fragments, by their names in the reader's plan."""
        model, reader = self._model, self._texts.reader
        names = dict(reader.plan) if isinstance(reader, FragmentReader) else ()
        return {name: model.selectors.named(name or model.selector_name) for name in names}

    def _fragment_reader(self) -> DatasetReader:
        model, reader = self._model, self._texts.reader
        if not isinstance(reader, FragmentReader):
            return reader
        reader = reader.for_texts_of(self._workload().words / len(model.sides))
        corpus = replace(self._corpus, held_out_effects=self._effects)
        scorers = {name: s.for_training(corpus) for name, s in self._cutting_selectors().items()}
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
        teacher = WarmAnswers(self._corpus, torch.load(outputs)) if outputs.exists() else None
        return reader.with_fragmenters(model.lexicon, fragmenters, model.cutting.unit, teacher)

    def _load_weights(self, path: Path) -> None:
        self._model.load_state_dict(torch.load(path, map_location="cpu"))


def _cross_validate(model: BudgetedModel, logits: Logits | None, corpus: Corpus) -> None:
    """Give the model its figures on the texts that a fold held out, which have logits."""
    if logits is None or not (rows := np.flatnonzero(logits.any(1)).tolist()):
        return
    labels = [corpus.labels[row] for row in rows]
    keys = corpus.copy_keys()
    distinct = len({keys[row] for row in rows})
    part = "linear stage" if model.frozen_encoder is None else "encoder and linear stage"
    figures = cross_validation_of(corpus.task.of_classes, logits[rows], labels, distinct, part)
    model.take_cross_validation(figures)
