"""A model whose networks run without torch, and the files of those networks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Final

from allennlp_budget.export.check import Agreement
from allennlp_budget.export.pruning import Pruned
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.folder import Files
from allennlp_budget.schema.records import Record

FLOAT: Final = "float"
INT8_TABLE: Final = "int8-table"
INT8: Final = "int8"

Say = Callable[[str], None]


@dataclass(frozen=True)
class Converted:
    model: Engine
    check: Callable[[Engine], None]
    """Raises `InputError` unless a model, such as the one read back, agrees with the source."""
    graphs: Files = field(default_factory=dict)
    precision: str = FLOAT
    """Of the network that the model was trained as."""
    is_rounded: bool = False
    """Whether any graph answers otherwise than its source does."""


Convert = Callable[[Pruned, str | None, Sequence[Record], Say], Converted]
"""Takes the data, the precision if one is asked for, and texts on which to choose and check it."""


def as_plain_data(
    kept: Pruned, precision: str | None, trial: Sequence[Record], say: Say
) -> Converted:
    """The `Convert` of a linear stage and a table network, which need no converting."""
    agreement = Agreement(kept.source, trial, kept.vocab_size)
    taken = INT8 if kept.data.parts.word_network else FLOAT
    return Converted(kept.data, partial(agreement.check, is_float=True), precision=taken)
