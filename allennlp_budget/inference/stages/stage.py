"""What a policy needs of a stage."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from allennlp_budget.core.batch import Batch, Fragments
from allennlp_budget.core.fragmenter import Fragmenter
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
    """What the stage read, unless it read whole texts without a cut."""


class Stage(ABC):
    """Turns a batch of split texts into logits, at a known cost."""

    role: ClassVar[str]
    name: str
    """What an output line's `stage` says."""
    title: str
    budget: float | None
    """The budget of the fragmenter that it is given. With None it makes no cut."""
    most_in_a_policy = 2
    """How many stages of its role a policy may have."""

    @property
    def description(self) -> str:
        """What it is, for someone who has not met its name."""
        is_whole = self.budget in (None, 1)
        words = "every word" if is_whole else f"the best {self.budget:.0%} of the words"
        return f"{self.title}, on {words}"

    @abstractmethod
    def run(self, batch: Batch, fragmenter: Fragmenter) -> Output:
        """Give its logits for each example."""

    def word_weights(
        self, batch: Batch, fragmenter: Fragmenter, directions: Logits, lexicon: Lexicon
    ) -> Weights:
        """Give how far each word moved its example's logits in that example's direction."""
        fragments = self.run(batch, fragmenter).fragments
        assert fragments is not None
        return by_leaving_out(fragments, lambda *own: self.run(*own).logits, directions, lexicon)

    def may_follow(self, earlier: Sequence["Stage"]) -> bool:
        """Say whether a policy that has these cheaper stages is worth trying with this one next."""
        return sum(stage.role == self.role for stage in earlier) < self.most_in_a_policy

    @abstractmethod
    def costs(self, batch: Batch, output: Output) -> Costs:
        """Give the costs of the `run` that gave this output."""

    @abstractmethod
    def stored(self) -> Tagged:
        """Give its entry in a stored frontier."""
