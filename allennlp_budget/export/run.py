from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from allennlp_budget import __version__
from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.predictors.engine import engine_of
from allennlp_budget.errors import InputError, shown
from allennlp_budget.evaluation.evaluator import Evaluator
from allennlp_budget.export.calibration import calibrated
from allennlp_budget.export.check import check_agreement, probe_lines
from allennlp_budget.export.pruning import pruned
from allennlp_budget.export.quantizing import FLOAT, INT8, best_precision, graphs_of
from allennlp_budget.inference.exported import load_engine, save_engine
from allennlp_budget.schema.records import Record


@dataclass(frozen=True)
class ExportOptions:
    """`allennlp-budget export`'s flags. `max_drop` needs validation texts."""

    vocab_size: int | None = None
    selector: str | None = None
    precision: str | None = None
    max_drop: float | None = None


def export(
    model: BudgetedModel,
    folder: Path,
    wishes: ExportOptions,
    valid: Sequence[Record] = (),
    say: Callable[[str], None] = lambda _: None,
) -> None:
    source = engine_of(model)
    if wishes.selector is not None:
        source.dials = replace(source.dials, selector=wishes.selector)
    if wishes.max_drop is not None and source.answers.is_regression:
        raise InputError('budget "auto" is for classifiers; export a regression without --max-drop')
    if wishes.max_drop is not None and source.is_pair:
        raise InputError('budget "auto" is for single texts; export pairs without --max-drop')
    kept = pruned(source, wishes.vocab_size)
    graphs = graphs_of(model, kept, valid)
    graph = graphs(FLOAT)
    engine, lines = kept.engine(graph), probe_lines(source, valid)
    check_agreement(source, engine, lines, wishes.vocab_size, is_float=True)
    if left_out := sorted(set(source.dials.scorers) - set(kept.dials.scorers)):
        say(f"Left out, since they need torch: the selectors {shown(left_out)}")
    if valid:
        _check_labels(Evaluator(engine, valid), say)

    precision = wishes.precision or (INT8 if source.dials.pieces else None)
    precision = precision or (best_precision(graphs, kept, valid, say) if valid else FLOAT)
    if precision != FLOAT:
        graph = graphs(precision)
        engine = kept.engine(graph)
    about: dict[str, Any] = {
        "version": __version__,
        "classifier": type(model).__name__,
        "precision": precision,
        "validation_texts": len(valid),
    }
    if wishes.max_drop is not None:
        if source.dials.pieces:
            engine.use_threads(torch.get_num_threads())
        linear = model.linear_stage.portable() if model.linear_stage else None
        if linear is None:
            say("The archive has no linear stage, so auto uses the network alone")
        linear = linear and linear.renumbered(kept.new_rows)
        engine.cascade, about["auto"] = calibrated(engine, linear, valid, wishes.max_drop, say)

    folder.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(folder) as scratch:
        save_engine(scratch, engine, graph, about)
        check_agreement(source, load_engine(scratch), lines, wishes.vocab_size, precision == FLOAT)


def _check_labels(trial: Evaluator, say: Callable[[str], None]) -> None:
    if trial.unseen.total() == len(trial):
        raise InputError(
            f"--valid: none of its labels {shown(list(trial.unseen))} is among the model's "
            f"{shown(trial.engine.answers.names)}"
        )
    if trial.unseen:
        say(f"--valid: {trial.unseen_note}")
