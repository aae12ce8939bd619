from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from allennlp_budget import __version__
from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.components.predictors.engine import engine_of
from allennlp_budget.core.scorer import InContext
from allennlp_budget.errors import InputError, shown
from allennlp_budget.evaluation.evaluator import Evaluator
from allennlp_budget.export.calibration import calibrated, uncalibrated
from allennlp_budget.export.parts import Parts
from allennlp_budget.export.pruning import known_rows, pruned, with_linear_stage
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.exported import load_engine, save_engine
from allennlp_budget.inference.stages.linear import LinearStage
from allennlp_budget.inference.stages.network import NetworkStage
from allennlp_budget.inference.stages.small import SmallStage
from allennlp_budget.inference.stages.stage import Stage
from allennlp_budget.inference.stages.transformer import TransformerStage
from allennlp_budget.inference.streaming import predictions_for
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings

_AUTO_BUDGETS = 0.1, 0.2, 0.3, 0.5, 1.0
_ENCODER_BUDGETS = 0.5, 1.0
_SMALL_BUDGETS = 0.2, 1.0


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
    """Validation texts without labels get the archive's own answers for the whole texts."""
    wants_auto, archive = options.max_drop is not None, engine_of(model)
    if wants_auto and not model.task.has_classes:
        raise InputError('budget "auto" is for classifiers; export a regression without --max-drop')
    if options.light and isinstance(model, PieceModel):
        model = _student_of(model)
    source = engine_of(model)
    if options.selector is not None:
        source.dials = replace(source.dials, selector=options.selector)
    if model.linear_stage and not (is_known := known_rows(source.dials, options.vocab_size)).all():
        source = with_linear_stage(source, model.linear_stage.shrunk(is_known))
    kept = pruned(source, options.vocab_size)
    if left_out := sorted(set(source.dials.scorers) - set(kept.dials.scorers)):
        say(f"Left out, since they need torch: the selectors {shown(left_out)}")
    if valid and valid[0].label is None:
        if wants_auto or options.light:
            say("--valid has no labels, so accuracy is agreement with the archive on whole texts")
            valid = _model_labelled(archive, valid)
    elif valid:
        _check_labels(Evaluator(source, valid), say)

    parts = Parts(kept, valid, options.vocab_size, options.precision, wants_auto, say)
    parts.add(model, with_encoder=not options.light)
    engine = parts.engine()
    about: dict[str, Any] = {
        "version": __version__,
        "classifier": type(model).__name__,
        "precision": parts.precision,
        "validation_texts": len(valid),
    }
    if options.max_drop is not None:
        if engine.pieces:
            engine.use_threads(torch.get_num_threads())
        if options.has_seen_valid and engine.network.light_weights:
            engine.auto, about["auto"] = uncalibrated(engine, options.max_drop, say)
        else:
            stages = _stages(engine, parts.depths[:-1], say)
            engine.auto, about["auto"] = calibrated(engine, stages, valid, options.max_drop, say)
    if not _reads_linear_stage(engine):
        engine = with_linear_stage(engine, None)
    if not any(isinstance(each.stage, SmallStage) for each in engine.auto or ()):
        parts.drop_small()

    folder.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(folder) as scratch:
        save_engine(scratch, engine, parts.files, about)
        parts.check(load_engine(scratch))


def _student_of(model: PieceModel) -> BudgetedModel:
    if (student := model.taught_student()) is None:
        raise InputError(
            "--light keeps what a transformer has taught, but this one has no student; for classes "
            "of single texts, `allennlp-budget train` gives it one"
        )
    return student


def _model_labelled(archive: Engine, records: Sequence[Record]) -> list[Record]:
    answers = zip(records, predictions_for(archive, records, Settings(1), False), strict=True)
    return [Record(each.texts, own.label, phrases=each.phrases) for each, own in answers]


def _reads_linear_stage(engine: Engine) -> bool:
    return (
        bool(engine.network.light_weights)
        or isinstance(engine.dials.scorers[engine.dials.selector], InContext)
        or any(each.stage.name == LinearStage.name for each in engine.auto or ())
    )


def _stages(engine: Engine, exits: Sequence[int], say: Callable[[str], None]) -> list[Stage]:
    """All that a policy may use, each kind in order of cost."""
    parts, stages = engine.network, list[Stage]()
    if parts.linear:
        stages.append(LinearStage(parts.linear))
    elif not engine.task.pairs:
        say("The archive has no linear stage, so auto uses the network alone")
    if parts.small:
        stages += [SmallStage(parts.small, budget) for budget in _SMALL_BUDGETS]
    if not engine.dials.pieces:
        stages += [NetworkStage(parts.network, budget) for budget in _AUTO_BUDGETS]
    if engine.pieces:
        budgets = _ENCODER_BUDGETS if parts.encoder else _AUTO_BUDGETS
        stages += [TransformerStage(parts, b, depth) for b in budgets for depth in (*exits, None)]
    return stages


def _check_labels(evaluator: Evaluator, say: Callable[[str], None]) -> None:
    if evaluator.unseen.total() == len(evaluator):
        raise InputError(
            f"--valid: none of its labels {shown(list(evaluator.unseen))} is among the model's "
            f"{shown(evaluator.engine.task.names)}"
        )
    if evaluator.unseen:
        say(f"--valid: {evaluator.unseen_note}")
