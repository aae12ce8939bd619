from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Optional

import numpy as np
from allennlp.common.checks import ConfigurationError
from more_itertools import chunked

from allennlp_budget.fitting.cross_validation import Folds
from allennlp_budget.fitting.dense_head import fitted_head
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.core.batch import Batch
from allennlp_budget.core.dials import WORDS
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.parts import within_window
from allennlp_budget.evaluation.folds import FOLDS
from allennlp_budget.evaluation.likelihood import fitted_weights
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings
from allennlp_budget.schema.tasks.task import Logits
from allennlp_budget.training.progress import counted
from allennlp_budget.training.teachers.kept_states import KeptStates
from allennlp_budget.training.teachers.linear import LinearTeacher
from allennlp_budget.fitting.neighbours import Neighbours
from allennlp_budget.training.teachers.teacher import Lesson, Teacher

_CHUNK = 512
# Finding neighbours takes time by the number of texts among which they are sought.
_MOST_NEIGHBOURS = 20_000


@Teacher.register("frozen_encoder")
class FrozenEncoderTeacher(LinearTeacher):
    """The model's `frozen_encoder` together with its linear stage, weighed on held-out folds.

    Registered as a `Teacher` with name "frozen_encoder". Where most texts have no label, a second
    head reads each text's state beside those of its neighbours. That is too slow to serve, so the
    encoder's own head is then taught like any learner. The other parameters are those of `Teacher`.

    # Parameters

    states_folder : `str`, optional
        Where the encoded texts are kept, if other runs are to share them. The default is the run's.
    """

    def __init__(self, states_folder: Optional[str] = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._folder = None if states_folder is None else Path(states_folder).expanduser()

    def learn(self, lesson: Lesson) -> Logits:
        linear, model = super().learn(lesson), lesson.model
        encoder, join = model.frozen_encoder, model.join
        if encoder is None or join is None:
            raise ConfigurationError('the teacher "frozen_encoder" needs "model.frozen_encoder"')
        self._kept = KeptStates(encoder, self._folder or lesson.folder / "states")
        whole = self._engine.dials.fragmenter(Settings(1, selector=WORDS))
        self._fragmenter = within_window(whole, encoder.pieces)
        # A ranking that has seen a text's label would make its fragment easier than a new text's.
        fair = model.selectors.named(WORDS).for_training(lesson.corpus)
        states = self._encoded("labelled", lesson.records, replace(self._fragmenter, scorer=fair))
        folds = Folds.of(lesson.corpus)
        head = fitted_head(states, folds)
        self._heads: list[Callable[[Matrix], Logits]] = [head]
        parts, others = [linear, head.held_out], lesson.unlabelled
        others = others[:: -(-len(others) // _MOST_NEIGHBOURS)] if len(others) > len(states) else []
        if others:
            known = np.concatenate([states, self._encoded("unlabelled", others, self._fragmenter)])
            neighbours = Neighbours(known)
            second = fitted_head(neighbours.smoothed(states), folds)
            self._heads.append(lambda own: second(neighbours.smoothed(own)))
            parts.append(second.held_out)
        self._weights = fitted_weights(
            folds.task, parts, folds.probs, [1 / len(parts)] * len(parts)
        )
        if others:
            probs = np.concatenate(
                [folds.probs, *map(self.probs, chunked(others, _CHUNK))], dtype="f"
            )
            weights = np.concatenate([folds.weights, np.ones(len(others), np.float32)])
            held_out = [np.arange(len(probs)) % FOLDS == 0]
            head = fitted_head(known, Folds(folds.task, probs, weights, held_out))
        encoder.take_head(head, known if others else states, model.task)
        join.with_encoder.array = np.array([0.5, 0.5] if others else self._weights)
        return np.asarray(sum(map(np.multiply, self._weights, parts)))

    def _logits(self, batch: Batch) -> Logits:
        states = self._kept.states(batch.cut(self._fragmenter).encodings)
        parts = [super()._logits(batch), *(head(states) for head in self._heads)]
        return np.asarray(sum(map(np.multiply, self._weights, parts)))

    def _encoded(self, kind: str, records: Sequence[Record], fragmenter: Fragmenter) -> Matrix:
        states: list[Matrix] = []
        with counted(f"Encoding the {kind} texts", len(records)) as report:
            report(0)
            for chunk in chunked(records, _CHUNK):
                states.append(self._kept.states(self._engine.read(chunk).cut(fragmenter).encodings))
                report(sum(map(len, states)))
        return np.concatenate(states)
