from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Any, Optional

import numpy as np
from allennlp.common import FromParams, Lazy
from allennlp.data import DataLoader, DatasetReader
from allennlp.training import Trainer
from more_itertools import chunked, unique_everseen
from msgspec import structs

from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.fitting.copies import random_copies
from allennlp_budget.fitting.teaching import ModelTeacher, mean_weight, taught_on_disk
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.checks import checked_count, checked_fractions
from allennlp_budget.schema.records import Record
from allennlp_budget.training.job import Job
from allennlp_budget.training.progress import counted
from allennlp_budget.training.texts import Texts
from allennlp_budget.training.trainers import Trainers
from allennlp_budget.training.vectors.source import WordVectors


class StudentTraining(FromParams):
    """How a transformer teaches its `student`: a small network, joined with the linear stage.

    It is a config's top-level `student_training`. The transformer answers for the unlabelled texts,
    the training texts, and copies of both. The student then goes through the usual phases on those
    answers, and the parameters that are not listed here are those of "data_aggregation".

    # Parameters

    fragment_budgets : `list[float]`, optional (default = `[0.2, 0.5]`)
        Each text's fragment at each of these budgets is a copy.
    copies : `int`, optional (default = `4`)
        Each text has this many more, with words blanked out at random.
    most_words : `int`, optional (default = `600000`)
        The transformer reads no more of the training texts and the copies, and at most a third of
        it is training texts. One that it does not reach keeps its label. It reads every unlabelled
        text.
    """

    def __init__(
        self,
        dataset_reader: DatasetReader,
        data_loader: Lazy[DataLoader],
        trainer: Lazy[Trainer],
        warm_start_trainer: Optional[Lazy[Trainer]] = None,
        selector_trainer: Optional[Lazy[Trainer]] = None,
        min_batches_per_epoch: Any = 1,
        vectors: Optional[WordVectors] = None,
        fragment_budgets: Any = (0.2, 0.5),
        copies: int = 4,
        most_words: Any = 600_000,
    ) -> None:
        self._reader = dataset_reader
        self._trainers = Trainers(
            data_loader, trainer, warm_start_trainer, selector_trainer, min_batches_per_epoch
        )
        self.vectors = vectors
        self._budgets = checked_fractions(fragment_budgets) if fragment_budgets else ()
        self._copies = copies and checked_count(copies, "copies")
        self._most_words = checked_count(most_words, "most_words")

    def job_for(self, teachers_job: Job) -> Job:
        """Let the trained transformer answer, and give the job of training its student on that."""
        model = teachers_job.model
        assert isinstance(model, PieceModel)
        assert model.student is not None
        folder = teachers_job.folder / "student"
        engine = model.eval().engine()
        task = engine.task.of_classes
        records = self._questions(engine, teachers_job, Random(f"{teachers_job.seed} copies"))
        with counted("The transformer teaches", len(records)) as report:
            teacher = ModelTeacher(engine, task)
            records = taught_on_disk(folder / "taught.jsonl", records, teacher, task, report)
        job = replace(
            teachers_job,
            folder=folder,
            seed=f"{teachers_job.seed} student",
            model=model.student,
            trainers=self._trainers,
            texts=Texts(self._reader, teachers_job.texts.path),
            stated_workload={"is_student": True},
        )
        return job.with_records(records)

    def _questions(self, engine: Engine, job: Job, draw: Random) -> list[Record]:
        """Give the student's texts. The transformer is to answer for those without `probs`."""
        assert engine.pieces is not None
        labelled = job.all_records()
        window = engine.pieces.window
        left = self._most_words
        draw.shuffle(labelled)

        def is_reached(record: Record, reserved: int = 0) -> bool:
            nonlocal left
            if left <= reserved:
                return False
            left -= min(window, 1 + len(engine.lexicon.read(record.texts).values))
            return True

        for_copies = 2 * left // 3 if self._copies or self._budgets else 0
        records = [
            each
            if each.probs or is_reached(each, for_copies)
            else structs.replace(each, probs=engine.task.of_classes.as_probs(each.label))
            for each in labelled
        ]
        seen = {each.texts for each in records}
        records += unique_everseen(
            (each for each in job.run.unlabelled if each.texts not in seen), lambda each: each.texts
        )
        seen.update(each.texts for each in records)
        for text in self._copies_of(engine, draw.sample(records, len(records)), draw):
            if text and (text,) not in seen:
                if not is_reached(record := Record((text,))):
                    break
                seen.add(record.texts)
                records.append(record)
        weight = mean_weight(labelled)
        return [structs.replace(each, weight=each.weight or weight) for each in records]

    def _copies_of(self, engine: Engine, records: Sequence[Record], draw: Random) -> Iterator[str]:
        """Each text's first kind comes before any text's second."""
        generator = np.random.default_rng(draw.getrandbits(63))
        kinds = [*self._budgets, *[None] * self._copies]
        orders = [draw.sample(kinds, len(kinds)) for _ in chunked(records, 64)]
        for turn in range(len(kinds)):
            for order, batch in zip(orders, map(engine.read, chunked(records, 64)), strict=True):
                if order[turn] is None:
                    yield from random_copies(batch, generator)
                else:
                    fragmenter = engine.dials.fragmenter(budget=order[turn])
                    yield from batch.cut(replace(fragmenter, pieces=None)).texts()
