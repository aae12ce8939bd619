"""What `train` says at its end: how the model compares, and what to try next."""

import random
from pathlib import Path

from allennlp_budget.api import open_engine
from allennlp_budget.commands.console import say
from allennlp_budget.commands.evaluation_text import budgets_table
from allennlp_budget.evaluation.baseline import baseline_name, baseline_score, cross_validated_score
from allennlp_budget.evaluation.evaluator import Evaluator, model_labelled
from allennlp_budget.evaluation.promises.summary import promised
from allennlp_budget.evaluation.seen import new_rows
from allennlp_budget.fitting.split import Parts
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings
from allennlp_budget.schema.tasks import Task
from allennlp_budget.training.recipe import TrainOptions
from allennlp_budget.training.run import metrics_in

_BUDGETS = 0.1, 0.2, 0.5, 1.0
_TEXTS_FOR_A_TRANSFORMER = 500
_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_PLENTY = 2000


def print_summary(
    archive: Path, task: Task, parts: Parts, options: TrainOptions, chose_epoch: bool
) -> None:
    metrics, ours, theirs, frontier = metrics_in(archive.parent), None, None, None
    if parts.is_cross_validated:
        say(
            f"All {len(parts.train):,} rows were used for training, those of valid.jsonl too. To "
            "use --max-error, or to gain speed from --max-drop, give more labelled rows as --valid"
        )
        if (ours := metrics.get(f"cross_validated_{task.metric}")) is not None:
            which = "encoder and linear stage" if options.is_frozen else "linear stage"
            print(f"Cross-validated on the {len(parts.train):,} training texts, for our {which}:")
            theirs = cross_validated_score(task, parts.train)
    elif parts.valid:
        engine = open_engine(archive)
        ours, valid = _print_budgets(engine, list(parts.valid), chose_epoch)
        frontier = engine.frontier
        theirs = None if parts.train[0].label is None else baseline_score(task, parts.train, valid)
    if ours is not None:
        print(f"Ours, reading every word: {task.shown(ours)}")
    if (taught := metrics.get(f"student_validation_{task.metric}")) is not None:
        print(f"What it taught, on all the validation texts: {task.shown(taught)}")
    if theirs is not None:
        print(f"{baseline_name(task, parts.train)}, reading every word: {task.shown(theirs)}")
    if frontier is not None:
        print(promised(frontier))
    if "warning" in metrics:
        say(metrics["warning"])
    print(f"Next: {_next_step(task, parts, options)}")


def _print_budgets(
    engine: Engine, valid: list[Record], chose_epoch: bool
) -> tuple[float, list[Record]]:
    """Gives the score on whole texts, and the texts that it is for."""
    if engine.pieces and len(valid) > _TEXTS_FOR_A_TRANSFORMER:
        valid = [valid[row] for row in new_rows(valid, engine.seen)]
        valid = random.Random(0).sample(valid, min(len(valid), _TEXTS_FOR_A_TRANSFORMER))
    about = ", some of which chose the epoch" if chose_epoch else ""
    if valid[0].label is None:
        valid = model_labelled(engine, valid)
        about = ", against the model's own labels for the whole texts"
    evaluator = Evaluator(engine, valid)
    if evaluator.seen:
        say(f"Validation: {evaluator.seen_note}")
    valid = evaluator.records
    if evaluator.unseen:
        say(f"Validation: {evaluator.unseen_note}")
    figures = [evaluator.at(Settings(each)).figures for each in _BUDGETS]
    print(f"On {len(valid):,} validation texts{about}:")
    print(budgets_table(figures))
    return figures[-1][engine.task.metric], valid


def _next_step(task: Task, parts: Parts, options: TrainOptions) -> str:
    if options.is_transformer and not task.has_classes:
        return "`export`, which runs the transformer in int8 and without torch"
    if options.is_transformer:
        return "`export`, and `classify --max-drop 1`, which runs only as much as a text needs"
    if task.pairs or not task.has_classes:
        return f"--encoder {_ENCODER}, which knows words that these texts do not teach"
    lacks_texts = len(parts.train) + len(parts.unlabelled) < _PLENTY
    if lacks_texts and options.is_frozen:
        return "--unlabelled with a few thousand more texts, for the encoder to teach with"
    if options.is_frozen:
        return "`export --light`, which keeps what the encoder taught and leaves out its cost"
    more = ", and --unlabelled with a few thousand more texts" if lacks_texts else ""
    return f"--encoder {_ENCODER} --frozen (for English){more}"
