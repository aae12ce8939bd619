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
from allennlp_budget.export.check import check_agreement, probes
from allennlp_budget.export.pruning import pruned
from allennlp_budget.export.quantizing import FLOAT, INT8, best_precision, graphs_of
from allennlp_budget.inference.exported import load_engine, save_engine
from allennlp_budget.inference.stages.linear import LinearStage
from allennlp_budget.inference.stages.network import NetworkStage
from allennlp_budget.inference.stages.stage import Stage
from allennlp_budget.schema.records import Record

_AUTO_BUDGETS = 0.1, 0.2, 0.3, 0.5, 1.0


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
    options: ExportOptions,
    valid: Sequence[Record] = (),
    say: Callable[[str], None] = lambda _: None,
) -> None:
    source = engine_of(model)
    if options.selector is not None:
        source.dials = replace(source.dials, selector=options.selector)
    if options.max_drop is not None and not source.task.has_classes:
        raise InputError('budget "auto" is for classifiers; export a regression without --max-drop')
    if options.max_drop is not None and source.task.pairs:
        raise InputError('budget "auto" is for single texts; export pairs without --max-drop')
    kept = pruned(source, options.vocab_size)
    graphs = graphs_of(model, kept, valid)
    files = graphs(FLOAT)
    engine, examples = kept.engine(files), probes(source, valid)
    check_agreement(source, engine, examples, options.vocab_size, is_float=True)
    check_agreement(source, engine, examples[-1:], options.vocab_size, is_float=True)  # Unpadded.
    if left_out := sorted(set(source.dials.scorers) - set(kept.dials.scorers)):
        say(f"Left out, since they need torch: the selectors {shown(left_out)}")
    if valid:
        _check_labels(Evaluator(engine, valid), say)

    precision = options.precision or (INT8 if source.dials.pieces else None)
    precision = precision or (best_precision(graphs, kept, valid, say) if valid else FLOAT)
    if precision != FLOAT:
        files = graphs(precision)
        engine = kept.engine(files)
    about: dict[str, Any] = {
        "version": __version__,
        "classifier": type(model).__name__,
        "precision": precision,
        "validation_texts": len(valid),
    }
    if options.max_drop is not None:
        if source.dials.pieces:
            engine.use_threads(torch.get_num_threads())
        stages: list[Stage] = [NetworkStage(engine.network, budget) for budget in _AUTO_BUDGETS]
        if linear := model.linear_stage and model.linear_stage.portable():
            stages.insert(0, LinearStage(linear.renumbered(kept.new_rows)))
        else:
            say("The archive has no linear stage, so auto uses the network alone")
        engine.auto, about["auto"] = calibrated(engine, stages, valid, options.max_drop, say)

    folder.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(folder) as scratch:
        save_engine(scratch, engine, files, about)
        check_agreement(
            source, load_engine(scratch), examples, options.vocab_size, precision == FLOAT
        )


def _check_labels(evaluator: Evaluator, say: Callable[[str], None]) -> None:
    if evaluator.unseen.total() == len(evaluator):
        raise InputError(
            f"--valid: none of its labels {shown(list(evaluator.unseen))} is among the model's "
            f"{shown(evaluator.engine.task.names)}"
        )
    if evaluator.unseen:
        say(f"--valid: {evaluator.unseen_note}")
