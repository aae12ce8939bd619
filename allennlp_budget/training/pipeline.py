"""A whole training, from the corpus to a certified model. Each step gives what the next takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.models.fitted_data import save_data
from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.parts import TRANSFORMER
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.fitting.plain_model import cross_validation
from allennlp_budget.fitting.policies import starting_weights, with_policies
from allennlp_budget.inference.engine import Engine
from allennlp_budget.training.checkpointer import save_atomically
from allennlp_budget.training.job import Job
from allennlp_budget.training.once import made_once, on_first_worker
from allennlp_budget.training.phases import BEST_WEIGHTS, linear_stage_of, train_network
from allennlp_budget.training.piece_order import piece_order
from allennlp_budget.training.progress import counted
from allennlp_budget.training.student import StudentTraining
from allennlp_budget.training.teachers.source import TeacherSource, Teaching, teach
from allennlp_budget.training.vectors.source import WordVectors, start_from_vectors


@dataclass(frozen=True)
class Sources:
    """What a model learns from beside its labels. The keys are those of "data_aggregation"."""

    vectors: WordVectors | None = None
    teacher: TeacherSource | None = None
    student_training: StudentTraining | None = None


def train_model(job: Job, sources: Sources) -> dict[str, Any]:
    """Train the job's model, save its weights and data in the job's folder, and give metrics."""
    model = job.model
    model.take_data(_starting_data(job))
    vectors = _word_vectors(job, sources.vectors)
    teaching = Teaching()
    if sources.teacher is not None:
        teaching = teach(job, sources.teacher, vectors)
        job = job.with_records(teaching.records) if teaching.records else job
    linear = teaching.linear or linear_stage_of(job, vectors)
    metrics = train_network(job, linear)
    if sources.student_training is not None:
        metrics |= _train_student(job, sources.student_training)

    figures = teaching.cross_validation
    if linear is not None and sources.teacher is None:
        figures = cross_validation(job.corpus, linear.held_out)
    if figures is not None:
        metrics[f"cross_validated_{model.task.metric}"] = figures.scores[model.task.metric]
    # The folds speak for a model only if their parts have most of the say, and nothing else can.
    if model.join is not None and not job.run.valid:
        model.take_data(replace(model.data, cross_validation=figures))
    finished = made_once(
        job.folder / "policies.th", lambda: _finished(job, teaching.encoder_weights)
    )
    model.take_data(*finished)
    on_first_worker(lambda: _save(job))
    return metrics | _validation_metrics(job)


def _starting_data(job: Job) -> Engine:
    """Give the unfitted data, with what the first phases must know of the corpus."""
    model = job.model
    dials = model.data.dials
    if isinstance(model, PieceModel):
        records = [*job.corpus.records, *job.run.unlabelled]
        order = made_once(job.folder / "pieces.th", lambda: piece_order(model.pieces, records))
        dials = replace(dials, piece_order=order)
    return replace(model.data, task=job.corpus.task, dials=dials)


def _word_vectors(job: Job, source: WordVectors | None) -> Matrix | None:
    """Find a vector for each word, and let the network's embedding start from them."""
    if source is None:
        return None
    vocabulary = job.corpus.vocabulary

    def find() -> Matrix:
        others = vocabulary.lexicon.read([text for e in job.run.unlabelled for text in e.texts])
        texts = Packed.of([*job.corpus.words.split(), *others.split()])
        return source.vectors(vocabulary.forms, texts)

    vectors = made_once(job.folder / "vectors.th", find)
    start_from_vectors(job.model, vectors)
    return vectors


def _train_student(job: Job, training: StudentTraining) -> dict[str, Any]:
    model = job.model
    assert isinstance(model, PieceModel)
    if model.student is None:
        return {}
    metrics = train_model(training.job_for(job), Sources(training.vectors))
    model.take_data(model.data, model.student.data)
    return {f"student_{key}": metrics[key] for key in metrics if key.startswith("validation_")}


def _finished(job: Job, encoder_weights: Sequence[float]) -> tuple[Engine, Engine | None]:
    """Give the model's data with its policies, and its light data."""
    model = job.model.eval()
    data, light_data = model.data, model.light_data
    if model.join is None:
        return _certified(job, model, data), light_data
    weights = starting_weights(model.engine(), job.corpus, model.join, encoder_weights)
    if TRANSFORMER in weights:
        light_weights = starting_weights(model.engine(), job.corpus, model.join)
        light_data = replace(data, weights=light_weights, cross_validation=None)
        light_data = _certified(job, model, light_data)
    return _certified(job, model, replace(data, weights=weights)), light_data


def _certified(job: Job, model: BudgetedModel, data: Engine) -> Engine:
    with counted("Certifying", 100) as report:
        whole = with_policies(model.engine_over(data), job.run.valid, model.join, report)
    return replace(data, task=whole.task, weights=whole.weights, policies=whole.policies)


def _save(job: Job) -> None:
    save_data(job.folder, job.model.data, job.model.light_data)
    save_atomically(job.model.state_dict(), job.folder / BEST_WEIGHTS)


def _validation_metrics(job: Job) -> dict[str, float]:
    """Give the finished model's metrics on all the validation texts."""
    if not job.run.valid:
        return {}
    metrics = job.held_out(job.run.valid).metrics_of(job.model)
    prefixes = ["validation", "best_validation"] if job.trainers.has_epochs else ["validation"]
    return {f"{prefix}_{name}": metrics[name] for prefix in prefixes for name in metrics}
