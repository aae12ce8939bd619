from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from allennlp.common import Registrable

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.schema.checks import checked_fractions
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks.task import Logits


@dataclass(frozen=True)
class Lesson:
    """What a teacher may learn from. The model's selector "words" and linear stage have already."""

    model: BudgetedModel
    records: Sequence[Record]
    unlabelled: Sequence[Record]
    corpus: Corpus
    """The labelled texts, `records`, as words."""
    linear_logits: Logits
    """The linear stage's for each of them, from a fit that had not seen it."""
    folder: Path
    """For anything that a resumed run should not work out again."""


class Teacher(Registrable):
    """Gives probabilities for texts. Every learner then takes those as it would take labels.

    It is a config's top-level `teacher`, and answers for the texts of `unlabelled_data_path`.

    # Parameters

    fragment_budgets : `list[float]`, optional
        It also answers for each training text's fragment at each of these budgets.
    """

    def __init__(self, fragment_budgets: Any = ()) -> None:
        self.fragment_budgets = checked_fractions(fragment_budgets) if fragment_budgets else ()

    def learn(self, lesson: Lesson) -> Logits | None:
        """If it learns from the labelled texts, it gives its held-out logits for them."""
        raise NotImplementedError

    def probs(self, records: Sequence[Record]) -> Matrix:
        """(texts, labels), in the order of the model's labels."""
        raise NotImplementedError
