"""From a config's `teacher` to the texts that it has answered for."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from allennlp.common import Registrable
from more_itertools import chunked

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.fitting.linear_stage import LinearFit, fit_linear_stage
from allennlp_budget.fitting.plain_model import linear_model
from allennlp_budget.fitting.teaching import Teacher, lessons, taught_on_disk
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.checks import checked_fractions
from allennlp_budget.schema.cross_validation_format import StoredCrossValidation
from allennlp_budget.schema.records import Record
from allennlp_budget.training.job import Job
from allennlp_budget.training.once import made_once
from allennlp_budget.training.progress import counted

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lesson:
    """What a teacher may learn from."""

    model: BudgetedModel
    corpus: Corpus
    """The labelled texts."""
    linear: LinearFit
    """The linear stage, as they alone have fitted it."""
    linear_model: Engine
    """The model that is that stage alone."""
    unlabelled: Sequence[Record]
    folder: Path
    """For anything that a resumed run should not work out again."""


@dataclass(frozen=True)
class Teaching:
    """What a teacher leaves for the rest of training."""

    cross_validation: StoredCrossValidation | None = None
    """Its own figures on the labelled texts, if it learned from them."""
    encoder_weights: Sequence[float] = ()
    """Those that held-out folds gave the linear stage and a frozen encoder."""
    records: Sequence[Record] = ()
    """The labelled texts and those that it answered for, if it was asked about any."""
    linear: LinearFit | None = None
    """The linear stage, if a second fit would be the same."""


class TeacherSource(Registrable):
    """A config's top-level `teacher`, which answers for the texts of `unlabelled_data_path`.

    # Parameters

    fragment_budgets : `list[float]`, optional
        It also answers for each training text's fragment at each of these budgets.
    """

    def __init__(self, fragment_budgets: Any = ()) -> None:
        self.fragment_budgets = checked_fractions(fragment_budgets) if fragment_budgets else ()

    def prepare(self, lesson: Lesson) -> tuple[Teacher, Teaching]:
        """Give the teacher, and what making it has shown."""
        raise NotImplementedError


def teach(job: Job, source: TeacherSource, vectors: Matrix | None) -> Teaching:
    """Make the teacher, and let it answer for the unlabelled texts and for any fragments."""
    model = job.model
    task = job.corpus.task.of_classes
    folder = job.folder / "teacher"

    def run() -> tuple[Teaching, object]:
        logger.info("Fitting the teacher")
        labelled = job.all_records()
        corpus = job.corpus if len(job.corpus) == job.size else job.corpus.with_records(labelled)
        linear = fit_linear_stage(corpus, model.linear_stage, vectors, all_folds=True)
        first_model = linear_model(corpus, linear)
        lesson = Lesson(model.eval(), corpus, linear, first_model, job.run.unlabelled, folder)
        teacher, teaching = source.prepare(lesson)
        fragments = _fragments(first_model, labelled, source.fragment_budgets)
        records = lessons(task, labelled, [*job.run.unlabelled, *fragments])
        if len(records) > len(labelled):
            with counted("The teacher labels the other texts", len(records)) as report:
                records = taught_on_disk(folder / "taught.jsonl", records, teacher, task, report)
            teaching = replace(teaching, records=records)
        elif corpus is job.corpus:
            teaching = replace(teaching, linear=linear)
        return teaching, model.state_dict()

    teaching, weights = made_once(folder / "finished.th", run)
    model.load_state_dict(weights)
    return teaching


def _fragments(
    model: Engine, records: Sequence[Record], budgets: Sequence[float]
) -> Iterator[Record]:
    for budget in budgets:
        fragmenter = model.dials.fragmenter(budget=budget)
        for chunk in chunked(records, 1024):
            yield from (Record((text,)) for text in model.read(chunk).cut(fragmenter).texts())
