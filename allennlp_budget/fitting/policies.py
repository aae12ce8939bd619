"""The last step of training: how a model's parts answer together, and what it can promise."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from more_itertools import chunked
from msgspec import Struct
from scipy.optimize import nnls

from allennlp_budget.core.parts import LINEAR, TRANSFORMER, WORD_NETWORK
from allennlp_budget.errors import InputError
from allennlp_budget.evaluation.likelihood import fitted_weights
from allennlp_budget.evaluation.promises.certifying import frontier_of
from allennlp_budget.evaluation.promises.roles import roles_of
from allennlp_budget.evaluation.thresholds import with_thresholds
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.inference.deciding import weighted_sum
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks import Task
from allennlp_budget.schema.tasks.classification import Classification
from allennlp_budget.schema.tasks.multilabel import Multilabel
from allennlp_budget.schema.tasks.regression import Regression
from allennlp_budget.schema.tasks.task import Codes, Logits

_TEXTS_FOR_HALF_A_SHARE = 2000
_TEXTS_FOR_A_SPREAD = 200
_MOST_CHOOSING = 3000
# In a regression, the starting weights count for about as much as this many texts.
_TEXTS_IN_A_START = 10


class Join(Struct, frozen=True, forbid_unknown_fields=True):
    """A config's `join`: the linear stage and any frozen encoder have a say at every budget.

    `network_share` is the network's share of the say, against the linear stage's, before validation
    data has spoken. A network needs more texts than an SVM, so it has half that share at 2,000.
    Of one label, it gets more than that share only where it clearly adds accuracy.
    """

    network_share: float = 0.4

    def __post_init__(self) -> None:
        if not 0 <= self.network_share <= 1:
            raise InputError(f"network_share must be from 0 to 1, not {self.network_share}")


def starting_weights(
    model: Engine, corpus: Corpus, join: Join, encoder_weights: Sequence[float] = ()
) -> dict[str, float]:
    """Give the weights of a joined model's parts, before any validation text has had a say.

    The linear stage is calibrated and the network is not, so the network is put on its scale.
    `encoder_weights` are those of these two together, and of a frozen encoder.
    """
    both = replace(model, weights={LINEAR: 1.0, WORD_NETWORK: 1.0})
    logits = _logits_by_part(both, corpus.sample(_TEXTS_FOR_A_SPREAD))
    # A classifier's logits say something only against each other.
    axis = 1 if model.task.has_classes else 0
    linear_spread, network_spread = (float(each.std(axis).mean()) + 1e-6 for each in logits)
    share = join.network_share * len(corpus) / (len(corpus) + _TEXTS_FOR_HALF_A_SHARE)
    weights = {LINEAR: 1 - share, WORD_NETWORK: share * linear_spread / network_spread}
    if not encoder_weights:
        return weights
    scaled = {role: weight * encoder_weights[0] for role, weight in weights.items()}
    return scaled | {TRANSFORMER: encoder_weights[1]}


def with_policies(
    model: Engine,
    valid: Sequence[Record],
    join: Join | None = None,
    report: Callable[[int], None] = lambda _: None,
) -> Engine:
    """Give the finished model: its weights and thresholds fitted, and its frontier certified.

    A network that answers alone keeps its own logits. `report` hears percentages.
    """
    if choosing := choosing_records(model, valid)[:_MOST_CHOOSING]:
        model = _fitted_to(model, choosing, join)
    if not model.task.has_classes:
        return model
    return replace(model, policies=frontier_of(model, valid, report).stored)


def choosing_records(model: Engine, valid: Sequence[Record]) -> list[Record]:
    """Give the validation rows that may choose an epoch or a weight. The others will certify."""
    roles = roles_of(valid, model.seen)
    rows = roles.choosing if model.task.has_classes else roles.choosing + roles.certifying
    return [valid[row] for row in rows]


def _fitted_to(model: Engine, records: Sequence[Record], join: Join | None) -> Engine:
    if LINEAR not in model.weights and not isinstance(model.task, Multilabel):
        return model
    task = model.task
    weights = model.weights
    logits = _logits_by_part(model, records)
    truths = task.codes([record.label for record in records])
    if LINEAR in weights:
        weights = _likeliest_weights(task, logits, truths, weights)
    if join and isinstance(task, Classification) and list(weights) == [LINEAR, WORD_NETWORK]:
        weights = _within_share(task, logits, truths, weights, join.network_share)
    if isinstance(task, Multilabel):
        task = with_thresholds(task, weighted_sum(list(weights.values()), logits), truths)
    return replace(model, task=task, weights=weights)


def _likeliest_weights(
    task: Task, logits: Sequence[Logits], truths: Codes, start: Mapping[str, float]
) -> dict[str, float]:
    """The fewer the texts, the nearer the weights stay to `start`."""
    usual = list(start.values())
    if isinstance(task, Regression):
        pull = np.sqrt(_TEXTS_IN_A_START * len(task.names)) * np.eye(len(usual))
        answers = np.vstack([np.column_stack([each.ravel() for each in logits]), pull])
        targets = np.append(task.standardised(truths), pull @ usual)
        weights = nnls(answers, targets)[0].round(4).tolist()
    else:
        weights = fitted_weights(task.of_classes, logits, task.of_classes.one_hot(truths), usual)
    return dict(zip(start, weights, strict=True))


def _within_share(
    task: Classification,
    logits: Sequence[Logits],
    truths: Codes,
    weights: Mapping[str, float],
    most_share: float,
) -> Mapping[str, float]:
    """Hold the network to a share of the say, unless more gains over a standard error of accuracy.

    Where labels are noisy, a network's milder mistakes win it the likelihood, but not more texts.
    """
    joined = weighted_sum(list(weights.values()), logits)
    gains = task.measure(task.answers(joined), truths) - task.measure(
        task.answers(logits[0]), truths
    )
    spreads = np.array([each.std(1).mean() + 1e-6 for each in logits])
    says = spreads * list(weights.values())
    if says[1] <= most_share * says.sum() or gains.mean() > gains.std() / len(gains) ** 0.5:
        return weights
    held = says.sum() * np.array([1 - most_share, most_share]) / spreads
    [scale] = fitted_weights(task, [weighted_sum(held.tolist(), logits)], task.one_hot(truths), [1])
    return dict(zip(weights, (scale * held).round(4).tolist(), strict=True))


def _logits_by_part(model: Engine, records: Sequence[Record]) -> list[Logits]:
    """Give the logits, for whole texts, of each part that has a say at a fixed budget."""
    stages = [step.stage for step in model.policy_at(1)]
    fragmenter = model.dials.fragmenter(budget=1)
    by_batch = [
        [stage.run(batch, fragmenter).logits for stage in stages]
        for batch in map(model.read, chunked(records, 256))
    ]
    return [np.concatenate(logits) for logits in zip(*by_batch, strict=True)]
