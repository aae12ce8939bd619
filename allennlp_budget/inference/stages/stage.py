from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from allennlp_budget.core.batch import Batch, Fragments
from allennlp_budget.core.depth import States
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.joined import Joined
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.inference.explaining import Weights, by_leaving_out
from allennlp_budget.schema.formats import Tagged
from allennlp_budget.schema.tasks.task import Logits

Costs = NDArray[np.float64]
"""For each example, in words through a small network. They are counted and not timed, so
that the same data always gives the same policy."""


class Output(Struct, gc=False):
    logits: Logits
    """Contiguous in memory."""
    fragments: Fragments | None = None
    """What a network read, if one ran."""
    states: States | None = None
    """Where it stopped, if a later stage can go on from there."""


class Stage(ABC):
    """Turns a batch of split texts into logits, at a known cost."""

    kinds: ClassVar[dict[type[Tagged], type["Stage"]]] = {}
    """Each subclass, by the schema that it gives as `stored_as`."""
    most_in_a_policy: ClassVar[int] = 1
    """Of its kind."""

    name: str
    """What an output line's `stage` says."""
    title = "the neural network"
    budget: float | None = None
    """The budget of the fragmenter that it is given. None is the model's own."""

    def __init_subclass__(cls, stored_as: type[Tagged]) -> None:
        Stage.kinds[stored_as] = cls

    @property
    def description(self) -> str:
        """For someone who has not met its name."""
        is_whole = self.budget in (None, 1)
        words = "every word" if is_whole else f"the best {self.budget:.0%} of the words"
        return f"{self.title}, on {words}"

    @abstractmethod
    def run(self, batch: Batch, fragmenter: Fragmenter, states: States | None = None) -> Output:
        """`states` are those of a stage that it continues."""

    def word_weights(
        self, batch: Batch, fragmenter: Fragmenter, directions: Logits, lexicon: Lexicon
    ) -> Weights:
        fragments = self.run(batch, fragmenter).fragments
        assert fragments is not None
        return by_leaving_out(fragments, lambda *own: self.run(*own).logits, directions, lexicon)

    def continues(self, earlier: "Stage") -> bool:
        """Whether that one's work is the first part of its own."""
        return False

    def may_follow(self, earlier: Sequence["Stage"]) -> bool:
        """Whether a policy that has these cheaper stages is worth trying with this one next."""
        return sum(type(each) is type(self) for each in earlier) < self.most_in_a_policy

    @abstractmethod
    def costs(self, batch: Batch, output: Output) -> Costs:
        """Those of the `run` that gave this output, had it started from nothing."""

    @abstractmethod
    def stored(self) -> Tagged:
        """Its entry in an export's manifest."""

    @classmethod
    @abstractmethod
    def load(cls, stored: Any, parts: Joined) -> "Stage": ...
