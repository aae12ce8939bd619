"""Whether a stored model's parts fit each other. Checksums show only that it is as written."""

from typing import Any

import numpy as np
from msgspec import structs

from allennlp_budget.core.scorer import RandomWords, Ranking
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.export_format import FRONTIER, LINEAR_FILE, RANKINGS
from allennlp_budget.schema.frontier_format import StoredFrontier
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import NO_SETTINGS

# Sums and products of a few such numbers are still finite in float32.
_LARGEST = 1e9
_LARGEST_TARGET = 1e16
_MOST_ROWS = 2**31


def check_data(engine: Engine, rows: int) -> None:
    """Raise `ValueError` unless all that is plain data can be used. `rows` counts its words."""
    _check_dials(engine, rows)
    task = engine.task
    outputs = len(task.names)
    if len(set(task.names)) != outputs or outputs < 1 + (
        task.has_classes and task.of_classes.is_exclusive
    ):
        raise ValueError("it lacks labels, or has one twice")
    for numbers in structs.astuple(task.stored())[2:]:  # A number for each output.
        _check_numbers(numbers, "its task", _LARGEST_TARGET, (outputs,))
    _check_numbers(list(engine.weights.values()), "its manifest")
    if linear := engine.parts.linear:
        if len(linear.bias) not in (
            {outputs, 1} if outputs == 2 and task.has_classes else {outputs}
        ):
            raise ValueError("the stage 'linear' does not fit its labels")
        for numbers in linear.weights, linear.bias, linear.masses:
            _check_numbers(numbers, LINEAR_FILE)
        if linear.masses.min(initial=0) < 0:
            raise ValueError(f"{LINEAR_FILE} has a negative mass")
    if engine.seen is not None and (engine.seen.steps.ndim, engine.seen.steps.dtype.kind) != (
        1,
        "i",
    ):
        raise ValueError("its record of the training texts has the wrong form")
    if engine.policies is not None:
        _check_frontier(engine.policies, outputs)


def check_answers(engine: Engine) -> None:
    """Raise `ValueError` unless the whole model answers for a text. Its policies must fit too."""
    if not engine.weights:
        raise ValueError("none of its parts has a say")
    engine.frontier  # noqa: B018
    batch = engine.read([Record(("A short text.",) * (1 + engine.task.pairs))])
    logits = engine.cascade(NO_SETTINGS).logits(batch)
    _check_numbers(logits, "its answer", np.inf, (1, len(engine.task.names)))


def _check_dials(engine: Engine, rows: int) -> None:
    dials = engine.dials
    tables = [each.table for each in dials.scorers.values() if isinstance(each, Ranking)]
    places = dials.vocabulary.places
    if {places.shape, *(each.shape for each in tables)} != {(rows,)} or places.dtype.kind != "i":
        raise ValueError(f"{RANKINGS} does not have one entry for each of {rows:,} rows")
    for scores in *tables, *dials.quantiles.values():
        if scores.dtype != np.float32 or scores.ndim != 1 or not len(scores):
            raise ValueError(f"{RANKINGS} has scores of the wrong form")
    if dials.word_shares is not None:
        _check_numbers(dials.word_shares, RANKINGS, 1, (rows,))
    if dials.unknown_row >= rows or dials.vocabulary.full_size > rows:
        raise ValueError(f"its vocabulary goes past the last of {rows:,} rows")
    if not 0 <= (dials.usual_share or 0) <= 1 + 1e-3:
        raise ValueError("its share of known words is no share")
    if any(isinstance(each, RandomWords) and each.seed < 0 for each in dials.scorers.values()):
        raise ValueError("a selector has a negative seed")


def _check_frontier(frontier: StoredFrontier[Any], outputs: int) -> None:
    for policy in *frontier.policies, *(tally.policy for tally in frontier.tallies):
        _check_numbers([weight for step in policy.steps for weight in step.weights], FRONTIER)
    for tally in frontier.tallies:
        _check_numbers([tally.clustering, frontier.texts], FRONTIER)
        counts = [*tally.counts, *tally.expected_counts, *tally.copy_counts, *tally.seen_counts]
        truths = (
            [row for role in structs.astuple(tally.catches) for row in role]
            if tally.catches
            else []
        )
        fits = all(
            place < outputs and wrong <= given < _MOST_ROWS for place, _, given, wrong in counts
        )
        if not fits or not all(
            place < outputs and count < _MOST_ROWS for place, *_, count in truths
        ):
            raise ValueError(f"{FRONTIER} has counts that do not fit its labels")


def _check_numbers(
    numbers: Any, name: str, largest: float = _LARGEST, shape: tuple[int, ...] | None = None
) -> None:
    array = np.asarray(numbers)
    if array.dtype.kind not in "fi" or shape not in (None, array.shape):
        raise ValueError(f"{name} has numbers of the wrong form")
    if not -largest - 1e-3 < array.min(initial=0) <= array.max(initial=0) < largest + 1e-3:
        raise ValueError(f"{name} has a number that is not finite, or far too large")
