"""Everything that the report shows."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from allennlp_budget.evaluation.evaluator import BUDGETS, Evaluator, Measurement
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.prediction import Prediction
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import AUTO, Settings
from allennlp_budget.schema.tasks import Task

CONTROLS = {"first": "First words", "random": "Random words"}
OURS = "Selected words"
TOLERANCES = 0.5, 1, 2

_CONTROL_BUDGETS = 0.05, 0.1, 0.2, 0.3, 0.5
_VOCAB_SIZES = 30, 100, 300, 1000, 3000, 10_000
_EXAMPLES_OF_EACH_KIND = 3
_EXAMPLE_CHARACTERS = 1200


@dataclass(frozen=True)
class Example:
    texts: Sequence[str]
    truth: object
    outputs: list[Prediction]
    """One for each budget."""


@dataclass(frozen=True)
class Findings:
    rows: int
    task: Task
    unseen: Counter[str]
    curves: dict[str, list[Row]]
    """Figures by rising budget, for our selector and for the controls."""
    by_vocab_size: list[Row]
    knows_pieces: bool
    auto: Row | None
    top_words: list[str]
    examples: list[Example]

    def smallest_budget(self, points: float) -> Row:
        """The least budget from which all larger ones stay within `points` of the whole text.

        For a regression the points are percent of the whole text's MSE.
        """
        *cut, best = self.curves[OURS]
        whole = best
        for figures in reversed(cut):
            if self.task.lost(figures[self.task.metric], whole[self.task.metric]) > points + 1e-9:
                break
            best = figures
        return best


def gather(engine: Engine, records: Sequence[Record]) -> Findings:
    evaluator = Evaluator(engine, records)
    controls = [name for name in CONTROLS if name in engine.dials.scorers]
    vocabulary_size, pieces = engine.dials.full_size, engine.dials.pieces
    least = pieces.least_size if pieces else 0
    sizes = [size for size in _VOCAB_SIZES if least <= size < vocabulary_size]
    total = len(BUDGETS) + len(controls) * len(_CONTROL_BUDGETS) + len(sizes)
    with tqdm(desc="Measuring", total=total, leave=False, disable=None) as bar:

        def at(settings: Settings) -> Measurement:
            bar.update()
            return evaluator.at(settings)

        ours = [at(Settings(budget)) for budget in BUDGETS]
        whole = ours[-1].figures
        curves = {OURS: [each.figures for each in ours]}
        for name in controls:
            cut = [at(Settings(budget, selector=name)).figures for budget in _CONTROL_BUDGETS]
            curves[CONTROLS[name]] = [*cut, whole]
        by_size = [
            at(Settings(1, vocab_size=size)).figures | {"vocab_size": size} for size in sizes
        ]
    return Findings(
        rows=len(evaluator),
        task=engine.task,
        unseen=evaluator.unseen,
        curves=curves,
        by_vocab_size=[*by_size, whole | {"vocab_size": vocabulary_size}],
        knows_pieces=pieces is not None,
        auto=evaluator.at(Settings(AUTO)).figures if engine.is_for_auto else None,
        top_words=engine.top_words(60),
        examples=_examples(evaluator, ours),
    )


def _examples(evaluator: Evaluator, measured: list[Measurement]) -> list[Example]:
    """Some that it gets right, some that a small budget spoils, and some that it always misses."""
    task, records, usual = evaluator.engine.task, evaluator.records, measured[-1].measures
    small, whole = measured[1].measures < 0.5, usual < 0.5
    kinds = ~whole & ~small, ~whole & small, whole
    sizes = [sum(map(len, record.texts)) for record in records]
    chosen = []
    for kind in kinds:
        rows = kind.nonzero()[0].tolist()
        random.Random(0).shuffle(rows)
        rows.sort(key=lambda row: max(sizes[row], _EXAMPLE_CHARACTERS) if sizes[row] else np.inf)
        chosen += rows[:_EXAMPLES_OF_EACH_KIND]
    shown = [records[row] for row in chosen]
    outputs = [evaluator.engine.predict(shown, Settings(budget)) for budget in BUDGETS]
    return [
        Example(record.texts, task.spelled(record.label), own)
        for record, *own in zip(shown, *outputs, strict=True)
    ]
