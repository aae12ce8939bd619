from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from allennlp_budget import __version__
from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.components.predictors.engine import engine_of
from allennlp_budget.core.scorer import InContext
from allennlp_budget.errors import InputError, shown
from allennlp_budget.evaluation.evaluator import Evaluator, model_labelled
from allennlp_budget.evaluation.promises.roles import are_certifying, by_role
from allennlp_budget.export.parts import Parts
from allennlp_budget.export.promising import carried_over, certified_anew
from allennlp_budget.export.pruning import known_rows, pruned, with_linear_stage
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.exported import load_engine, save_engine
from allennlp_budget.inference.stages.linear import LinearStage
from allennlp_budget.inference.stages.small import SmallStage
from allennlp_budget.inference.stages.stage import Stage
from allennlp_budget.schema.records import Record


@dataclass(frozen=True)
class ExportOptions:
    """`allennlp-budget export`'s flags."""

    vocab_size: int | None = None
    selector: str | None = None
    precision: str | None = None
    max_drop: float | None = None
    light: bool = False


def export(
    model: BudgetedModel,
    folder: Path,
    options: ExportOptions,
    valid: Sequence[Record] = (),
    say: Callable[[str], None] = lambda _: None,
    seen: Sequence[bool] = (),
) -> None:
    """Validation texts without labels get the archive's own answers for the whole texts.

    Those that training has `seen` certify nothing.
    """
    if options.max_drop is not None and not model.task.has_classes:
        raise InputError('budget "auto" is for classifiers; export a regression without --max-drop')
    is_asked, columns = options.max_drop is not None, model.columns
    if valid and valid[0].label is None and (is_asked or options.light):
        say("--valid has no labels, so accuracy is agreement with the archive on whole texts")
        valid = model_labelled(engine_of(model), valid)
    if options.light and isinstance(model, PieceModel):
        model = _student_of(model)
    source = engine_of(model, options.light)
    if options.selector is not None:
        source.dials = replace(source.dials, selector=options.selector)
    if model.linear_stage and not (is_known := known_rows(source.dials, options.vocab_size)).all():
        source = with_linear_stage(source, model.linear_stage.shrunk(is_known))
    kept = pruned(source, options.vocab_size)
    if left_out := sorted(set(source.dials.scorers) - set(kept.dials.scorers)):
        say(f"Left out, since they need torch: the selectors {shown(left_out)}")
    fresh = [e for e, is_seen in zip_longest(valid, seen) if e.label is not None and not is_seen]
    if valid and valid[0].label is not None:
        _check_labels(Evaluator(source, valid), say)

    # An export of fewer words is meant to be small, and has auto only if that is asked for.
    may_have_auto = model.task.has_classes and (is_asked or options.vocab_size is None)
    own = source.frontier if options.vocab_size is None else None
    own = own if own and own.holds_at(source.dials) and own.holds_at(kept.dials) else None
    if is_asked and not (own or valid):
        raise InputError(
            "--max-drop needs --valid here: the archive has no frontier that holds for this export"
        )
    certifies = may_have_auto and (any(are_certifying(fresh)) or (is_asked and own is None))
    trial = by_role(fresh)[0] if certifies and fresh else valid
    parts = Parts(kept, trial, options.vocab_size, options.precision, certifies or bool(own), say)
    parts.add(model)
    engine = replace(parts.engine(), columns=columns)
    if certifies:
        engine.frontier = certified_anew(engine, fresh, options.max_drop, say)
    elif own:
        engine.frontier = carried_over(engine, own, parts.is_float, options.max_drop, say)
    elif source.frontier:
        say("The archive's frontier does not hold for this export; for auto, give --max-drop")
    stages = list(engine.frontier.stages.values()) if engine.frontier else []
    if not _reads_linear_stage(engine, stages):
        engine = with_linear_stage(engine, None)
    if not any(isinstance(each, SmallStage) for each in stages):
        parts.drop_small()

    about = {
        "version": __version__,
        "classifier": type(model).__name__,
        "precision": parts.precision,
        "validation_texts": len(valid),
    }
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


def _reads_linear_stage(engine: Engine, stages: Sequence[Stage]) -> bool:
    return (
        bool(engine.network.light_weights)
        or isinstance(engine.dials.scorers[engine.dials.selector], InContext)
        or any(isinstance(each, LinearStage) for each in stages)
    )


def _check_labels(evaluator: Evaluator, say: Callable[[str], None]) -> None:
    if evaluator.unseen and evaluator.unseen.total() == sum(map(len, evaluator.outcomes)):
        raise InputError(
            f"--valid: none of its labels {shown(list(evaluator.unseen))} is among the model's "
            f"{shown(evaluator.engine.task.names)}"
        )
    if evaluator.unseen:
        say(f"--valid: {evaluator.unseen_note}")
