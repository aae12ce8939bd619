import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, Optional

import numpy as np
from allennlp.common import FromParams, Lazy, Params
from allennlp.data import DataLoader, DatasetReader
from allennlp.training import Trainer
from more_itertools import chunked, unique_everseen
from msgspec import structs

from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.components.predictors.engine import engine_of
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.checks import checked_count, checked_fractions
from allennlp_budget.schema.records import Record
from allennlp_budget.fitting.copies import random_copies
from allennlp_budget.training.held_out import HeldOut
from allennlp_budget.training.phases import Phases, loader_maker
from allennlp_budget.training.progress import counted
from allennlp_budget.training.resumable_rows import write_labelled
from allennlp_budget.fitting.teaching import answered_by, mean_weight
from allennlp_budget.training.texts import Texts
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
        min_batches_per_epoch: int = 1,
        vectors: Optional[WordVectors] = None,
        fragment_budgets: Any = (0.2, 0.5),
        copies: int = 4,
        most_words: Any = 600_000,
    ) -> None:
        self._reader, self._loader, self.vectors = dataset_reader, data_loader, vectors
        self._trainer, self._warm_start_trainer = trainer, warm_start_trainer
        self._selector_trainer = selector_trainer
        self._min_batches = checked_count(min_batches_per_epoch, "min_batches_per_epoch")
        self._budgets = checked_fractions(fragment_budgets) if fragment_budgets else ()
        self._copies = copies and checked_count(copies, "copies")
        self._most_words = checked_count(most_words, "most_words")

    def train(
        self,
        folder: Path,
        model: PieceModel,
        texts: Texts,
        validation: HeldOut | None,
        sample_words: int,
        seed: str,
    ) -> dict[str, float]:
        assert model.student is not None
        model.student.task = model.task
        taught, trainer, device = folder / "taught.jsonl", copy.copy(self._trainer), model.device()
        if not taught.exists():
            engine = engine_of(model)
            records = self._questions(engine, texts, Random(f"{seed} copies"))
            with counted("The transformer teaches", len(records)) as report:
                write_labelled(taught, records, lambda own: answered_by(engine, own), report)
        where = {"cuda_device": -1 if device.type == "cpu" else device.index}
        trainer._params = Params(trainer._params.as_dict(quiet=True) | where)
        metrics = Phases(
            folder=folder,
            model=model.student,
            texts=Texts(self._reader, "").at(taught, model.task.kind),
            vectors=self.vectors,
            teacher=None,
            make_loader=loader_maker(self._loader, model.vocab, self._min_batches),
            validation_loader=validation,
            trainer=trainer,
            warm_start_trainer=self._warm_start_trainer,
            selector_trainer=self._selector_trainer,
            sample_words=sample_words,
            seed=f"{seed} student",
        ).train()
        return {f"student_{key}": v for key, v in metrics.items() if key.startswith("validation_")}

    def _questions(self, engine: Engine, texts: Texts, draw: Random) -> list[Record]:
        """The student's texts. The transformer is to answer for those without `probs`."""
        assert engine.pieces is not None
        labelled, window, left = texts.labelled(), engine.pieces.window, self._most_words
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
            (each for each in texts.unlabelled if each.texts not in seen), lambda each: each.texts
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
