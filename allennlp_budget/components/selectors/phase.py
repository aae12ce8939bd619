"""What a selector may learn from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from allennlp.data import TextFieldTensors
from allennlp.models import Model
from torch import Tensor

from allennlp_budget.core.budget import Budget
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.fitting.linear_stage import LinearFit
from allennlp_budget.schema.rows import Row


class GatedClassifier(Model):
    """All that a selector knows of the model that it learns with."""

    lexicon: Lexicon
    budget: Budget

    def word_ids_of(self, texts: Mapping[str, TextFieldTensors]) -> list[Tensor]:
        """Each side of a batch as (batch, words), padded with 0."""
        raise NotImplementedError

    def embed(self, word_ids: Tensor) -> Tensor:
        """From (words,) to (words, dim)."""
        raise NotImplementedError

    def classify_gated(
        self, word_ids: Tensor, kept: Tensor, gates: Tensor, rows: list[Row] | None
    ) -> Tensor:
        """The logits for the `kept` ones of (texts, words), each word's vector times its gate."""
        raise NotImplementedError

    def loss(self, logits: Tensor, label: Tensor, weight: Tensor | None = None) -> Tensor:
        raise NotImplementedError


@dataclass(frozen=True)
class SelectorPhase:
    """What `Selector.fit` is given."""

    classifier: GatedClassifier
    corpus: Corpus
    linear: LinearFit | None
    """The model's linear stage, if it has one."""
    makes_fragments: bool
    """Whether this selector cuts the training texts, and so should give held-out scores."""
    train: Callable[[Model], None]
    """Runs the config's `selector_trainer` on a model, over the whole training texts."""
