"""The keys of a config's `model` that say how it is run and measured, and change no weight."""

from dataclasses import dataclass, replace
from typing import Any

from allennlp_budget.core.budget import DEFAULT_BUDGETS, DEFAULT_MAX_WORDS, Budget
from allennlp_budget.core.cutting import Cutting
from allennlp_budget.core.dials import Dials
from allennlp_budget.schema.checks import checked_size


@dataclass(frozen=True)
class DialSettings:
    """Where the dials stand until a prediction turns them.

    # Parameters

    selector : `str`, optional
        The name of the one to use. The default is the only one given, or else "words".
    budget : `float`, optional (default = `1.0`)
        The fraction of each text to read.
    max_words : `int`, optional (default = `2000`)
        The most words to read of any text.
    cut : `str`, optional (default = `"per_text"`)
        "per_text" gives each text its budget. "threshold" has one score for all texts, which
        meets the budget on average. "positive" keeps the words scored above 0, up to the budget.
    unit : `str`, optional (default = `"word"`)
        "word", "phrase" or "sentence": what is kept or dropped as a whole.
    unit_rule : `str`, optional (default = `"within_budget"`)
        "within_budget", or the paper's "any_word", which keeps each unit that has a chosen word.
    vocab_size : `int`, optional
        How many words to know. Any other has the zero vector, and is selected last. A transformer
        counts pieces instead, and splits a word into those that it knows.
    vocab_ranking : `str`, optional
        The name of the ranking that says which. The default is the embedder's, else each word's
        worth to the selector "words", else frequency.
    """

    selector: Any = None
    budget: Any = 1.0
    max_words: Any = DEFAULT_MAX_WORDS
    cut: Any = "per_text"
    unit: Any = "word"
    unit_rule: Any = "within_budget"
    vocab_size: Any = None
    vocab_ranking: Any = None

    def applied_to(self, dials: Dials) -> Dials:
        """Give the dials with the budget, the cut and the size set. A bad value is refused."""
        return replace(
            dials,
            budget=Budget(self.budget, self.max_words),
            cutting=Cutting(self.cut, self.unit, self.unit_rule),
            vocab_size=None if self.vocab_size is None else checked_size(self.vocab_size),
        )


@dataclass(frozen=True)
class EvaluationSettings:
    """What validation, `allennlp evaluate` and the sweep measure.

    # Parameters

    budgets : `list[float]`, optional (default = `[0.1, 0.2, ..., 1.0]`)
        Where accuracy is measured, besides at `budget`.
    vocab_sizes : `list[int]`, optional
        Where the accuracy-vocabulary curve is measured.
    analyse : `bool`, optional (default = `False`)
        Also measure, at each budget, the share of the words that is read, and the cosine distance
        between the fragment's representation and the whole text's.
    """

    budgets: Any = DEFAULT_BUDGETS
    vocab_sizes: Any = ()
    analyse: Any = False
