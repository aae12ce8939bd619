"""What a selector may learn from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from allennlp.models import Model

from allennlp_budget.components.selectors.corpus import Corpus

if TYPE_CHECKING:
    from allennlp_budget.components.models.budgeted import BudgetedModel


@dataclass(frozen=True)
class SelectorPhase:
    classifier: "BudgetedModel"
    corpus: Corpus
    train: Callable[[Model], None]
    """Runs the config's `selector_trainer` on a model, over the whole training texts."""
