"""What `train` says at its end: how the model compares, and what to try next."""

import random
from pathlib import Path

from allennlp_budget.commands.console import say
from allennlp_budget.commands.evaluation_text import budgets_table
from allennlp_budget.evaluation.evaluator import Evaluator, model_labelled
from allennlp_budget.evaluation.promises.summary import promised
from allennlp_budget.evaluation.seen import new_rows
from allennlp_budget.fitting.options import TrainOptions
from allennlp_budget.fitting.run_folder import metrics_in
from allennlp_budget.fitting.split import Parts
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings
from allennlp_budget.schema.tasks import Task

_BUDGETS = 0.1, 0.2, 0.5, 1.0
_MOST_TEXTS = 20_000
_TEXTS_FOR_A_TRANSFORMER = 500
_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_PLENTY = 2000


def print_summary(
    model: Engine, folder: Path, task: Task, parts: Parts, options: TrainOptions
) -> None:
    """Print the figures of the `model` that was trained in `folder`."""
    metrics = metrics_in(folder)
    valid: list[Record] = []
    if parts.is_cross_validated:
        say(
            f"All {len(parts.train):,} rows were used for training, those of valid.jsonl too. To "
            "use --max-error, or to gain speed from --max-drop, give more labelled rows as --valid"
        )
        if folds := model.cross_validation:
            print(
                f"In cross-validation on the {folds.rows:,} training texts, the model's "
                f"{folds.part} scores {task.shown(folds.scores[task.metric])}."
            )
    elif parts.valid:
        ours, valid = _print_budgets(model, list(parts.valid), "best_epoch" in metrics)
        print(f"Reading every word, the model scores {task.shown(ours)}.")
    if (taught := metrics.get(f"student_validation_{task.metric}")) is not None:
        print(f"The transformer's student scores {task.shown(taught)} on all the validation texts.")
    # To fit the peer takes about as long as to train a linear model.
    if parts.train[0].label is not None and not options.is_linear:
        _print_peer(task, parts, valid)
    if valid and model.frontier is not None and not options.is_linear:
        print(promised(model.frontier))
    print(f"Next, try {_next_step(task, parts, options)}.")


def _print_peer(task: Task, parts: Parts, valid: list[Record]) -> None:
    from allennlp_budget.evaluation import baseline

    score = None
    if parts.is_cross_validated:
        score = baseline.cross_validated_score(task, parts.train)
    elif valid:
        score = baseline.baseline_score(task, parts.train, valid)
    if score is not None:
        name = baseline.baseline_name(task, parts.train)
        print(f"{name} scores {task.shown(score)} on the same texts.")


def _print_budgets(
    engine: Engine, valid: list[Record], chose_epoch: bool
) -> tuple[float, list[Record]]:
    """Give the score on whole texts, and the texts that it is for."""
    most = _TEXTS_FOR_A_TRANSFORMER if engine.pieces else _MOST_TEXTS
    if len(valid) > most:
        valid = [valid[row] for row in new_rows(valid, engine.seen)]
        valid = random.Random(0).sample(valid, min(len(valid), most))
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
    if options.is_linear:
        return "`report`, which shows where it goes wrong, and compares it with scikit-learn"
    if options.is_transformer and not task.has_classes:
        return "`export`, which runs the transformer in int8"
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
