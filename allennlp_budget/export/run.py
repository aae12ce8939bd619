"""`allennlp-budget export`, in four steps: prune the data, convert the networks, certify, write."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from allennlp_budget import __version__
from allennlp_budget.atomic import atomic_path
from allennlp_budget.core.parts import LINEAR, WORD_NETWORK
from allennlp_budget.core.scorer import InContext
from allennlp_budget.cores import usable_cores
from allennlp_budget.errors import InputError, shown
from allennlp_budget.evaluation.evaluator import Evaluator, model_labelled
from allennlp_budget.evaluation.promises.roles import roles_of
from allennlp_budget.evaluation.promises.summary import promised
from allennlp_budget.evaluation.seen import TooFewNewTexts, check_enough_new, new_rows
from allennlp_budget.export.converted import FLOAT, Convert, Converted, Say, as_plain_data
from allennlp_budget.export.promising import Evidence, carried_over, policies_for
from allennlp_budget.export.pruning import Pruned, pruned, without_linear_stage
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.exported import load_engine, save_engine
from allennlp_budget.schema.export_format import GRAPH, UNPADDED_GRAPH
from allennlp_budget.schema.records import Record


@dataclass(frozen=True)
class ExportOptions:
    """`allennlp-budget export`'s flags."""

    vocab_size: int | None = None
    selector: str | None = None
    precision: str | None = None
    max_drop: float | None = None


@dataclass(frozen=True)
class Source:
    """What is exported."""

    model: Engine
    whole_model: Engine
    """It differs from `model` if that leaves a transformer out."""
    convert: Convert = as_plain_data
    is_kept_classifier: bool = False
    run_valid: Sequence[Record] = ()
    """The texts that validated it, if its run is at hand."""


def export(
    source: Source,
    folder: Path,
    options: ExportOptions,
    valid: Sequence[Record] = (),
    say: Say = lambda _: None,
) -> None:
    """Write the export. A promise is certified on the export itself, unless nothing has changed."""
    if options.max_drop is not None and not source.model.task.has_classes:
        raise InputError('budget "auto" is for classifiers; export a regression without --max-drop')
    valid = _usable(valid, source.whole_model, say)
    evidence = Evidence(valid, source.run_valid, source.whole_model, source.is_kept_classifier)
    kept = _pruned(source.model, options, say)
    # An export of fewer words is meant to be small, and has auto only if that is asked for.
    has_auto = kept.data.task.has_classes and (
        options.max_drop is not None or options.vocab_size is None
    )
    can_have_auto = valid or carried_over(kept) or evidence.can_certify(source.run_valid)
    if options.max_drop is not None and not can_have_auto:
        raise InputError(
            "--max-drop needs --valid here, since no promise of the archive holds for this export"
        )

    precision = options.precision or (FLOAT if _would_lose_promises(kept, evidence) else None)
    converted = source.convert(kept, precision, _trial(kept, evidence, has_auto), say)
    converted.model.use_threads(usable_cores())
    policies = policies_for(kept, converted, evidence, say) if has_auto else None
    model = converted.model
    if policies is not None:
        model = replace(model, policies=structs.replace(policies, max_drop=options.max_drop))
    if model.frontier is not None:
        say(promised(model.frontier))
    elif source.model.frontier is not None:
        say("This export makes no promise. To certify it, give --valid and --max-drop")
    write_export(folder, *_without_idle_parts(model, converted))


def write_export(folder: Path, model: Engine, converted: Converted) -> None:
    """Write the folder, and keep it only if it reads back as the model that it should be."""
    about = {"version": __version__, "precision": converted.precision}
    folder.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(folder) as scratch:
        save_engine(scratch, model, converted.graphs, about)
        converted.check(load_engine(scratch))


def _usable(valid: Sequence[Record], model: Engine, say: Say) -> Sequence[Record]:
    """Refuse texts that training saw, unless the model was too small to hold any out."""
    new = len(new_rows(valid, model.seen))
    seen = len(valid) - new
    try:
        check_enough_new(new, seen)
    except TooFewNewTexts as error:
        if model.policies is None or model.policies.texts:
            raise InputError(f"--valid: {error}") from None
        say(f"--valid is left out, since training saw {seen:,} of its {len(valid):,} texts")
        return ()
    if seen:
        say(f"--valid: training saw {seen:,} of its texts, which can count only against a promise")
    if valid and valid[0].label is not None:
        _check_labels(Evaluator(model, valid), say)
    return valid


def _check_labels(evaluator: Evaluator, say: Say) -> None:
    if evaluator.unseen and evaluator.unseen.total() == sum(map(len, evaluator.outcomes)):
        raise InputError(
            f"--valid: none of its labels {shown(list(evaluator.unseen))} is among the model's "
            f"{shown(evaluator.engine.task.names)}"
        )
    if evaluator.unseen:
        say(f"--valid: {evaluator.unseen_note}")


def _pruned(model: Engine, options: ExportOptions, say: Say) -> Pruned:
    if options.selector is not None:
        model = replace(model, dials=replace(model.dials, selector=options.selector))
    kept = pruned(model, options.vocab_size)
    if left_out := sorted(set(model.dials.scorers) - set(kept.data.dials.scorers)):
        say(f"The selectors {shown(left_out)} are left out, since they need torch")
    return kept


def _would_lose_promises(kept: Pruned, evidence: Evidence) -> bool:
    """Say whether rounding a word model would cost promises that nothing at hand can renew."""
    old = carried_over(kept)
    if old is None or not old.texts or kept.source.pieces:
        return False
    return not (evidence.can_certify(evidence.valid) or evidence.can_certify(evidence.run_valid))


def _trial(kept: Pruned, evidence: Evidence, has_auto: bool) -> list[Record]:
    """Give the texts that choose the precision, of which none will certify."""
    roles = roles_of(evidence.valid, kept.data.seen)
    rows = roles.choosing if has_auto else sorted(roles.choosing + roles.certifying)
    trial = [evidence.valid[row] for row in rows]
    if trial and trial[0].label is None and kept.source.dials.pieces is None:
        return model_labelled(evidence.labeller, trial)
    return trial


def _without_idle_parts(model: Engine, converted: Converted) -> tuple[Engine, Converted]:
    """Leave out a linear stage or a student that no policy and no selector asks."""
    stages = model.frontier.stages.values() if model.frontier else ()
    roles = {*model.weights, *(stage.role for stage in stages)}
    if LINEAR not in roles and not isinstance(model.dials.scorers[model.dials.selector], InContext):
        model = without_linear_stage(model)
    if WORD_NETWORK in roles:
        return model, converted
    graphs = {k: v for k, v in converted.graphs.items() if k not in (GRAPH, UNPADDED_GRAPH)}
    model = replace(model, parts=replace(model.parts, word_network=None))
    return model, replace(converted, graphs=graphs)
