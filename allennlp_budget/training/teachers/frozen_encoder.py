from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Optional

import numpy as np
from allennlp.common.checks import ConfigurationError
from more_itertools import chunked

from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.parts import within_window
from allennlp_budget.evaluation.folds import FOLDS
from allennlp_budget.evaluation.likelihood import fitted_weights
from allennlp_budget.fitting.cross_validation import Folds
from allennlp_budget.fitting.dense_head import fitted_head
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.fitting.linear_stage import HeldOutLogits
from allennlp_budget.fitting.neighbours import Neighbours
from allennlp_budget.fitting.plain_model import cross_validation
from allennlp_budget.fitting.teaching import Teacher
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import NO_SETTINGS
from allennlp_budget.schema.tasks.task import Logits
from allennlp_budget.training.by_content import HeldOutScorer
from allennlp_budget.training.progress import counted
from allennlp_budget.training.teachers.kept_states import KeptStates
from allennlp_budget.training.teachers.source import Lesson, TeacherSource, Teaching

_CHUNK = 512
# Finding neighbours takes time by the number of texts among which they are sought.
_MOST_NEIGHBOURS = 20_000


@TeacherSource.register("frozen_encoder")
class FrozenEncoderTeacher(TeacherSource):
    """The model's `frozen_encoder` together with its linear stage, weighed on held-out folds.

    Registered as a teacher with name "frozen_encoder". Where most texts have no label, a second
    head reads each text's state beside those of its neighbours. That is too slow to serve, so the
    encoder's own head is then taught like any learner. The other parameters are those of
    `TeacherSource`.

    # Parameters

    states_folder : `str`, optional
        Where the encoded texts are kept, if other runs are to share them. The default is the run's.
    """

    def __init__(self, states_folder: Optional[str] = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._folder = None if states_folder is None else Path(states_folder).expanduser()

    def prepare(self, lesson: Lesson) -> tuple[Teacher, Teaching]:
        encoder = lesson.model.frozen_encoder if isinstance(lesson.model, WordModel) else None
        if encoder is None:
            raise ConfigurationError('the teacher "frozen_encoder" needs "model.frozen_encoder"')
        corpus, linear_model = lesson.corpus, lesson.linear_model
        kept = KeptStates(encoder, self._folder or lesson.folder / "states")
        fragmenter = within_window(linear_model.dials.fragmenter(), encoder.pieces)
        states = _encoded("labelled", corpus.records, linear_model, _fair(fragmenter, lesson), kept)
        folds = Folds.of(corpus)
        head = fitted_head(states, folds)
        heads: list[Callable[[Matrix], Logits]] = [head]
        rows, linear_logits = lesson.linear.held_out
        held_out = [linear_logits, head.held_out[rows]]

        others = lesson.unlabelled if len(lesson.unlabelled) > len(states) else []
        if others:
            others = others[:: -(-len(others) // _MOST_NEIGHBOURS)]
            other_states = _encoded("unlabelled", others, linear_model, fragmenter, kept)
            all_states = np.concatenate([states, other_states])
            neighbours = Neighbours(all_states)
            second_head = fitted_head(neighbours.smoothed(states), folds)
            heads.append(lambda given: second_head(neighbours.smoothed(given)))
            held_out.append(second_head.held_out[rows])
        equal = [1 / len(held_out)] * len(held_out)
        weights = fitted_weights(corpus.task.of_classes, held_out, folds.probs[rows], equal)
        teacher = _Ensemble(linear_model, fragmenter, kept, heads, weights)

        if others:
            probs = np.concatenate([folds.probs, *map(teacher.probs, chunked(others, _CHUNK))])
            costs = np.concatenate([folds.weights, np.ones(len(others), np.float32)])
            is_held_out = np.arange(len(probs)) % FOLDS == 0
            head = fitted_head(
                all_states, Folds(folds.task, probs.astype("f"), costs, [is_held_out])
            )
        encoder.take_head(head)
        together = HeldOutLogits(rows, np.asarray(sum(map(np.multiply, weights, held_out)), "f"))
        figures = cross_validation(corpus, together, "encoder and linear stage")
        return teacher, Teaching(figures, [0.5, 0.5] if others else weights)


@dataclass(frozen=True)
class _Ensemble:
    """Answers by a weighted sum of the linear stage's logits and the heads'."""

    linear_model: Engine
    fragmenter: Fragmenter
    kept: KeptStates
    heads: Sequence[Callable[[Matrix], Logits]]
    weights: Sequence[float]

    def probs(self, records: Sequence[Record]) -> Matrix:
        batch = self.linear_model.read(records)
        states = self.kept.states(batch.cut(self.fragmenter).encodings)
        logits = [self.linear_model.cascade(NO_SETTINGS).logits(batch)]
        logits += [head(states) for head in self.heads]
        total = np.asarray(sum(map(np.multiply, self.weights, logits)))
        return self.linear_model.task.of_classes.probs(total)


def _fair(fragmenter: Fragmenter, lesson: Lesson) -> Fragmenter:
    """A ranking that has seen a text's label would make its fragment easier than a new text's."""
    assert lesson.linear.held_out_scores is not None
    scorer = HeldOutScorer(lesson.corpus, lesson.linear.held_out_scores, fragmenter.scorer)
    return replace(fragmenter, scorer=scorer)


def _encoded(
    kind: str, records: Sequence[Record], model: Engine, fragmenter: Fragmenter, kept: KeptStates
) -> Matrix:
    states: list[Matrix] = []
    with counted(f"Encoding the {kind} texts", len(records)) as report:
        report(0)
        for chunk in chunked(records, _CHUNK):
            states.append(kept.states(model.read(chunk).cut(fragmenter).encodings))
            report(sum(map(len, states)))
    return np.concatenate(states)
