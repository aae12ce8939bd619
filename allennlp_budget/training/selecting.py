"""The selectors' phase, and the plain model that it leaves."""

import logging
from collections.abc import Mapping
from dataclasses import replace

from allennlp.common.checks import ConfigurationError
from allennlp.models import Model

from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.components.selectors.joint import JointSelector
from allennlp_budget.components.selectors.phase import SelectorPhase
from allennlp_budget.components.selectors.selector import Selection
from allennlp_budget.core.dials import WORDS
from allennlp_budget.core.scorer import Scorer
from allennlp_budget.fitting.linear_stage import LinearFit
from allennlp_budget.fitting.plain_model import plain_model, score_quantiles
from allennlp_budget.fitting.rankings import frequencies
from allennlp_budget.inference.engine import Engine
from allennlp_budget.training.epoch_loader import seed_everything
from allennlp_budget.training.job import Job
from allennlp_budget.training.once import made_once_by_all

logger = logging.getLogger(__name__)


def fit_selectors(job: Job, linear: LinearFit | None) -> dict[str, Selection]:
    """Fit each selector. Those that learn with the classifier change its weights too."""
    selectors = job.model.selectors
    # The quick ones go first, so that a fault in one of them shows at once.
    names = sorted(selectors, key=lambda name: isinstance(selectors[name], JointSelector))
    selections = {name: _fit_selector(job, name, linear) for name in names}
    return {name: selections[name] for name in selectors}


def data_of(job: Job, selections: Mapping[str, Selection], linear: LinearFit | None) -> Engine:
    """Give the model's plain data, in which its network still answers alone."""
    scorers = {name: each.scorer for name, each in selections.items() if each.scorer is not None}
    worth = selections[WORDS].worth
    data = plain_model(
        job.corpus, scorers, frequencies(job.corpus) if worth is None else worth, linear
    )
    dials = replace(data.dials, piece_order=job.model.data.dials.piece_order)
    return with_learned_scorers(job, replace(data, dials=dials, weights={job.model.role: 1.0}))


def with_learned_scorers(job: Job, data: Engine) -> Engine:
    """Give the data with what it must know of the scorers that live in the model's weights."""
    model = job.model.eval()
    rankings = model.embedder_rankings() if isinstance(model, WordModel) else {}
    scorers = {**data.dials.scorers, **rankings}
    learned: dict[str, Scorer] = {
        name: selector for name, selector in model.selectors.items() if name not in scorers
    }
    quantiles = {
        name: score_quantiles(scorer, job.corpus) for name, scorer in (learned | rankings).items()
    }
    dials = replace(data.dials, scorers=scorers, quantiles={**data.dials.quantiles, **quantiles})
    return replace(data, dials=dials)


def _fit_selector(job: Job, name: str, linear: LinearFit | None) -> Selection:
    selector = job.model.selectors[name]
    folder = job.folder / "selectors" / name
    phase_name = f"selector {name}"

    def train(objective: Model) -> None:
        trainer = job.trainers.selector_trainer
        if trainer is None:
            raise ConfigurationError(f'the selector "{name}" needs a "selector_trainer"')
        job.train(trainer, job.schedule.first, objective, folder, job.loader(phase_name))

    learner = job.model if isinstance(selector, JointSelector) else selector

    def fit() -> tuple[Selection, object]:
        logger.info("Training the selector %r", name)
        seed_everything(f"{job.seed} {phase_name}")
        makes_fragments = name in dict(job.plan)
        phase = SelectorPhase(job.model, job.corpus, linear, makes_fragments, train)
        return selector.fit(phase), learner.state_dict()

    if selector.needs_linear_stage:  # It only takes what that fit has already found.
        return fit()[0]
    selection, weights = made_once_by_all(folder / "finished.th", fit)
    learner.load_state_dict(weights)
    return selection
