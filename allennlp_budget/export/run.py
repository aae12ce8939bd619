from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from allennlp_budget import __version__
from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.models.fine_tuned import BudgetedFineTuned
from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.components.predictors.engine import engine_of
from allennlp_budget.core.scorer import InContext
from allennlp_budget.errors import InputError, shown
from allennlp_budget.evaluation.evaluator import Evaluator, model_labelled
from allennlp_budget.evaluation.promises.roles import roles_of
from allennlp_budget.evaluation.seen import TooFewNewTexts, check_enough_new, new_rows
from allennlp_budget.export.parts import Parts
from allennlp_budget.export.promising import carried_over, certified_anew, without_promises
from allennlp_budget.export.pruning import pruned, with_linear_stage
from allennlp_budget.export.quantizing import FLOAT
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
    run_valid: Sequence[Record] = (),
) -> None:
    """Write the export. A promise is certified on the export itself, unless nothing was rounded.

    `run_valid` has the texts that validated the archive. They stand in for `valid` in that.
    """
    if options.max_drop is not None and not model.task.has_classes:
        raise InputError('budget "auto" is for classifiers; export a regression without --max-drop')
    is_asked, columns = options.max_drop is not None, model.columns
    archive = engine_of(model)
    # A kept classifier's own answers are the truth for it, as they were in training.
    is_own_truth = isinstance(model, BudgetedFineTuned)
    valid = _usable(valid, archive, say)
    if options.light and isinstance(model, PieceModel):
        model = _student_of(model)
    source = engine_of(model, options.light)
    source.seen = archive.seen
    if options.selector is not None:
        source.dials = replace(source.dials, selector=options.selector)
    kept = pruned(source, options.vocab_size)
    if left_out := sorted(set(source.dials.scorers) - set(kept.dials.scorers)):
        say(f"Left out, since they need torch: the selectors {shown(left_out)}")
    is_labelled = bool(valid) and valid[0].label is not None
    if is_labelled:
        _check_labels(Evaluator(source, valid), say)

    # An export of fewer words is meant to be small, and has auto only if that is asked for.
    may_have_auto = model.task.has_classes and (is_asked or options.vocab_size is None)
    own = source.frontier if options.vocab_size is None else None
    own = own if own and own.holds_at(source.dials) and own.holds_at(kept.dials) else None
    if is_asked and not (own or valid):
        raise InputError(
            "--max-drop needs --valid here: the archive has no frontier that holds for this export"
        )
    roles = roles_of(valid, archive.seen)
    has_use = is_labelled or is_asked or options.light or options.precision != FLOAT
    certifies = may_have_auto and has_use and bool(roles.certifying or (is_asked and own is None))
    rows = roles.choosing if certifies else sorted(roles.choosing + roles.certifying)
    trial = [valid[row] for row in rows]
    if trial and not is_labelled and not model.pieces:
        trial = model_labelled(archive, trial)
    precision = options.precision
    if own and own.stored.texts and not (certifies or run_valid or source.pieces):
        precision = precision or FLOAT  # To round would cost its promises.
    parts = Parts(kept, trial, options.vocab_size, precision, certifies or bool(own), say)
    parts.add(model)

    engine = replace(parts.engine(), columns=columns, seen=archive.seen)
    if kept.rows.size == kept.new_rows.size:
        engine.cross_validation = source.cross_validation
    is_outdated = own is not None and own.stored.texts > 0 and parts.is_rounded
    if certifies or (is_outdated and run_valid):
        if not certifies:
            say("Rounding changes the model, so the run's valid.jsonl certifies it again")
        texts = valid if certifies else run_valid
        engine.frontier = certified_anew(
            engine, archive, texts, is_own_truth, options.max_drop, say
        )
    elif is_outdated:
        engine.frontier = without_promises(engine, options.max_drop, say)
    elif own:
        engine.frontier = carried_over(engine, own, options.max_drop, say)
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
        "validation_texts": len(roles.choosing) + len(roles.certifying),
    }
    folder.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(folder) as scratch:
        save_engine(scratch, engine, parts.files, about)
        parts.check(load_engine(scratch))


def _usable(
    valid: Sequence[Record], archive: Engine, say: Callable[[str], None]
) -> Sequence[Record]:
    """Refuse texts that training saw, unless the model was too small to hold any out."""
    new = len(new_rows(valid, archive.seen))
    seen = len(valid) - new
    try:
        check_enough_new(new, seen)
    except TooFewNewTexts as error:
        if archive.frontier is None or archive.frontier.stored.texts:
            raise InputError(f"--valid: {error}") from None
        say(f"--valid is left out, since training saw {seen:,} of its {len(valid):,} texts")
        return ()
    if seen:
        say(f"--valid: training saw {seen:,} of its texts, which can count only against a promise")
    return valid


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
