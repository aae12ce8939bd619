"""Algorithm 1's phases in turn: the linear stage, the selectors, whole texts, and fragments.

A phase that ends leaves a file to say so, and `--recover` goes past it. Each phase seeds its own
random draws, so its result does not depend on whether the earlier ones were just run.
"""

import logging
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from torch import Tensor

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.models.fitted_data import save_data
from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.components.selectors.linear_stage import ContextSelector
from allennlp_budget.components.selectors.selector import Selection
from allennlp_budget.core.cut import Scores
from allennlp_budget.core.packed import Packed
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.fitting.linear_stage import LinearFit, fit_linear_stage
from allennlp_budget.fitting.policies import choosing_records
from allennlp_budget.schema.settings import Settings
from allennlp_budget.training.checkpointer import save_atomically
from allennlp_budget.training.corpus_loader import TrainingCut
from allennlp_budget.training.job import Job
from allennlp_budget.training.once import (
    is_done,
    load,
    made_once,
    made_once_by_all,
    on_first_worker,
)
from allennlp_budget.training.selecting import data_of, fit_selectors, with_learned_scorers
from allennlp_budget.training.vectors.linear_stage import (
    start_from_linear_stage,
    starts_from_linear_stage,
)
from allennlp_budget.training.warm_answers import imitates_linear_stage, whole_text_outputs

logger = logging.getLogger(__name__)

BEST_WEIGHTS = "best.th"
"""Where the last phase's trainer keeps its best epoch."""
_MOST_CROSS_VALIDATED = 2000


def linear_stage_of(job: Job, vectors: Matrix | None) -> LinearFit | None:
    """Fit the model's linear stage, if it has one."""
    model = job.model
    if model.linear_stage is None:
        return None
    cutting = [model.selectors[name] for name, _ in job.plan if name in model.selectors]
    all_folds = (
        imitates_linear_stage(model)
        or any(isinstance(selector, ContextSelector) for selector in cutting)
        or (not job.run.valid and len(job.corpus) <= _MOST_CROSS_VALIDATED)
    )
    logger.info("Fitting the linear stage")
    return made_once(
        job.folder / "linear_stage.th",
        lambda: fit_linear_stage(job.corpus, model.linear_stage, vectors, all_folds),
    )


def train_network(job: Job, linear: LinearFit | None) -> dict[str, Any]:
    """Train the selectors and the network, and give the last trainer's metrics.

    The model is left with its best weights, and with data in which its network answers alone.
    """
    model = job.model
    model.mean_weight = fmean(record.weight or 1 for record in job.corpus.records)
    if not job.trainers.has_epochs and job.trainers.warm_start_trainer is None:
        model.freeze_network()
    # Joint selectors come first: a classifier that already fits the data has little to tell them.
    selections = fit_selectors(job, linear)
    model.take_data(data_of(job, selections, linear))
    if linear is not None and starts_from_linear_stage(model):
        start_from_linear_stage(model, linear.model, job.corpus)
    warm_answers = _warm_start(job, linear)
    if not job.trainers.has_epochs:
        return {}
    model.take_data(with_learned_scorers(job, model.data))
    metrics = _train_on_fragments(job, selections, warm_answers)
    model.take_data(with_learned_scorers(job, model.data))
    return metrics


def _warm_start(job: Job, linear: LinearFit | None) -> Tensor | None:
    """Train on whole texts, and give the outputs that the fragments are to imitate, if any."""
    model, trainer = job.model, job.trainers.warm_start_trainer
    if trainer is None:
        return None
    folder = job.folder / "warm_start"
    finished = folder / "finished.th"
    with model.warming_up():
        if not is_done(finished):
            logger.info("Training the classifier on whole texts")
            job.train(trainer, job.schedule.first, model, folder, job.loader("warm start"))
            on_first_worker(lambda: save_atomically(model.state_dict(), finished))
        model.load_state_dict(load(finished))
        if not (isinstance(model, WordModel) and model.imitation.needs_teacher):
            return None
        return made_once(
            folder / "teacher.th", lambda: whole_text_outputs(model, job.corpus, linear)
        )


def _train_on_fragments(
    job: Job, selections: Mapping[str, Selection], warm_answers: Tensor | None
) -> dict[str, Any]:
    model = job.model

    def train() -> dict[str, Any]:
        logger.info("Training the classifier")
        # From here on, Ctrl-C archives the best epoch so far.
        on_first_worker(lambda: save_data(job.folder, model.data, None))
        is_warm = job.trainers.warm_start_trainer is not None
        pace = job.schedule.after_warm_start if is_warm else job.schedule.first
        loader = job.loader("classifier", _cuts(job, selections), warm_answers)
        choosing = choosing_records(model.data, job.run.valid)
        validation = job.held_out(choosing) if choosing else None
        return job.train(job.trainers.trainer, pace, model, job.folder, loader, validation)

    metrics = made_once_by_all(job.folder / "finished.th", train)
    model.load_state_dict(load(job.folder / BEST_WEIGHTS))
    return metrics


def _cuts(job: Job, selections: Mapping[str, Selection]) -> Sequence[TrainingCut]:
    """Give a cut for each item of the plan. The model applies the word cap and `vocab_size`."""
    dials = job.model.dials()
    cuts = []
    for name, budget in job.plan:
        fragmenter = dials.fragmenter(Settings(budget, sys.maxsize, selector=name))
        fragmenter = replace(fragmenter, scorer=_Latest(job.model, name), vocab_size=None)
        selection = selections.get(name, Selection())
        cuts.append(TrainingCut(fragmenter, selection.held_out_scores))
    return cuts


@dataclass(frozen=True)
class _Latest:
    """A model's scorer as it stands, since an embedder's own ranking goes on learning."""

    model: BudgetedModel
    name: str

    def score(self, texts: Packed) -> Scores:
        return self.model.dials().scorers[self.name].score(texts)
