from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from allennlp_budget import __version__
from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.predictors.engine import engine_of
from allennlp_budget.core.scorer import InContext
from allennlp_budget.errors import InputError, shown
from allennlp_budget.evaluation.evaluator import Evaluator
from allennlp_budget.export.calibration import calibrated, uncalibrated
from allennlp_budget.export.check import check_agreement, probes
from allennlp_budget.export.pruning import known_rows, pruned, with_linear_stage
from allennlp_budget.export.quantizing import FLOAT, INT8, best_precision, encoder_graph, graphs_of
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.exported import load_engine, save_engine
from allennlp_budget.inference.stages.encoder import EncoderStage
from allennlp_budget.inference.stages.linear import LinearStage
from allennlp_budget.inference.stages.network import NetworkStage
from allennlp_budget.inference.stages.stage import Stage
from allennlp_budget.schema.records import Record

_AUTO_BUDGETS = 0.1, 0.2, 0.3, 0.5, 1.0
_ENCODER_BUDGETS = 0.5, 1.0


@dataclass(frozen=True)
class ExportOptions:
    """`allennlp-budget export`'s flags. `max_drop` needs validation texts."""

    vocab_size: int | None = None
    selector: str | None = None
    precision: str | None = None
    max_drop: float | None = None
    light: bool = False
    has_seen_valid: bool = False
    """Whether training saw the validation texts, which then cannot set a policy."""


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
    if options.light and source.dials.pieces:
        raise InputError(
            "--light leaves a frozen encoder out, but this transformer is the model's only "
            "network; train with --encoder NAME --frozen"
        )
    if model.linear_stage and not (is_known := known_rows(source.dials, options.vocab_size)).all():
        source = with_linear_stage(source, model.linear_stage.shrunk(is_known))
    whole, source = source, replace(source, network=source.network.light())
    kept = pruned(whole, options.vocab_size)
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
    is_float = precision == FLOAT
    if whole.network.encoder and model.frozen_encoder and not options.light:
        files |= encoder_graph(model.frozen_encoder, whole, valid, options.precision or INT8)
        source, engine, examples = whole, kept.engine(files), probes(whole, valid)
        is_float = options.precision == FLOAT
    about: dict[str, Any] = {
        "version": __version__,
        "classifier": type(model).__name__,
        "precision": precision,
        "validation_texts": len(valid),
    }
    if options.max_drop is not None:
        if source.pieces:
            engine.use_threads(torch.get_num_threads())
        if options.has_seen_valid and engine.network.light_weights:
            engine.auto, about["auto"] = uncalibrated(engine, options.max_drop, say)
        else:
            stages = _stages(engine, say)
            engine.auto, about["auto"] = calibrated(engine, stages, valid, options.max_drop, say)
    if not _reads_linear_stage(engine):
        engine = with_linear_stage(engine, None)

    folder.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(folder) as scratch:
        save_engine(scratch, engine, files, about)
        check_agreement(source, load_engine(scratch), examples, options.vocab_size, is_float)


def _reads_linear_stage(engine: Engine) -> bool:
    return (
        bool(engine.network.light_weights)
        or isinstance(engine.dials.scorers[engine.dials.selector], InContext)
        or any(each.stage.name == LinearStage.name for each in engine.auto or ())
    )


def _stages(engine: Engine, say: Callable[[str], None]) -> list[Stage]:
    """All that a policy may use, in order of cost."""
    parts = engine.network
    stages: list[Stage] = [NetworkStage(parts.network, budget) for budget in _AUTO_BUDGETS]
    if parts.linear:
        stages.insert(0, LinearStage(parts.linear))
    else:
        say("The archive has no linear stage, so auto uses the network alone")
    if parts.encoder:
        stages += [EncoderStage(parts.encoder, budget) for budget in _ENCODER_BUDGETS]
    return stages


def _check_labels(evaluator: Evaluator, say: Callable[[str], None]) -> None:
    if evaluator.unseen.total() == len(evaluator):
        raise InputError(
            f"--valid: none of its labels {shown(list(evaluator.unseen))} is among the model's "
            f"{shown(evaluator.engine.task.names)}"
        )
    if evaluator.unseen:
        say(f"--valid: {evaluator.unseen_note}")
