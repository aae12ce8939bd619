"""Everything that the report shows."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from allennlp_budget.evaluation.evaluator import BUDGETS, Evaluator, Outcome
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.labels import REGRESSION
from allennlp_budget.schema.records import Record, texts_of

CONTROLS = {"first": "First words", "random": "Random words"}
OURS = "Selected words"
TOLERANCES = 0.5, 1, 2

_CONTROL_BUDGETS = 0.05, 0.1, 0.2, 0.3, 0.5
_VOCAB_SIZES = 30, 100, 300, 1000, 3000, 10_000
_EXAMPLES_OF_EACH_KIND = 3
_EXAMPLE_CHARACTERS = 1200


@dataclass(frozen=True)
class Example:
    texts: list[str]
    truth: object
    outputs: list[Record]
    """One for each budget."""


@dataclass(frozen=True)
class Findings:
    rows: int
    is_regression: bool
    unseen: Counter[str]
    curves: dict[str, list[Record]]
    """Figures by rising budget, for our selector and for the controls."""
    by_vocab_size: list[Record]
    auto: Record | None
    top_words: list[str]
    examples: list[Example]

    def smallest_budget(self, points: float) -> Record:
        """The least budget from which all larger ones stay within `points` of the whole text.

        For a regression the points are percent of the whole text's MSE.
        """
        *cut, best = self.curves[OURS]
        whole = best
        for figures in reversed(cut):
            if self.is_regression:
                is_within = figures["mse"] <= whole["mse"] * (1 + points / 100)
            else:
                is_within = 100 * (whole["accuracy"] - figures["accuracy"]) <= points + 1e-9
            if not is_within:
                break
            best = figures
        return best


def gather(engine: Engine, records: Sequence[Record]) -> Findings:
    trial = Evaluator(engine, records)
    controls = [name for name in CONTROLS if name in engine.dials.scorers]
    vocabulary_size = engine.dials.vocabulary.full_size
    sizes = [size for size in _VOCAB_SIZES if size < vocabulary_size]
    sizes = [] if engine.dials.pieces else sizes
    total = len(BUDGETS) + len(controls) * len(_CONTROL_BUDGETS) + len(sizes)
    with tqdm(desc="Measuring", total=total, leave=False, disable=None) as bar:

        def at(**settings: object) -> Outcome:
            outcome = trial.at(**settings)
            bar.update()
            return Outcome(settings | outcome.figures, outcome.errors)

        ours = [at(budget=budget) for budget in BUDGETS]
        whole = ours[-1].figures
        curves = {OURS: [each.figures for each in ours]}
        for name in controls:
            cut = [at(budget=budget, selector=name).figures for budget in _CONTROL_BUDGETS]
            curves[CONTROLS[name]] = [*cut, whole]
        by_size = [at(budget=1.0, vocab_size=size).figures for size in sizes]
    return Findings(
        rows=len(trial),
        is_regression=engine.task == REGRESSION,
        unseen=trial.unseen,
        curves=curves,
        by_vocab_size=[]
        if engine.dials.pieces
        else [*by_size, whole | {"vocab_size": vocabulary_size}],
        auto=trial.at(budget="auto").figures if engine.cascade else None,
        top_words=engine.top_words(60),
        examples=_examples(trial, ours),
    )


def _examples(trial: Evaluator, outcomes: list[Outcome]) -> list[Example]:
    """Some that it gets right, some that a small budget spoils, and some that it always misses."""
    small, whole = outcomes[1].errors, outcomes[-1].errors
    bar = np.percentile(whole, 80) if trial.engine.task == REGRESSION else 0.5
    kinds = (whole <= bar) & (small <= bar), (whole <= bar) & (small > bar), whole > bar
    sizes = [sum(map(len, texts_of(line))) for line in trial.lines]
    chosen = []
    for kind in kinds:
        rows = kind.nonzero()[0].tolist()
        random.Random(0).shuffle(rows)
        rows.sort(key=lambda row: max(sizes[row], _EXAMPLE_CHARACTERS) if sizes[row] else np.inf)
        chosen += rows[:_EXAMPLES_OF_EACH_KIND]
    lines = [trial.lines[row] for row in chosen]
    outputs = [trial.engine.predict(lines, {"budget": budget}) for budget in BUDGETS]
    return [
        Example(texts_of(trial.lines[row]), trial.truths[row], list(own))
        for row, *own in zip(chosen, *outputs, strict=True)
    ]
