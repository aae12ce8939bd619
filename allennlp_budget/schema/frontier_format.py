"""The schema of a frontier, which an archive and an export both hold as gzipped JSON."""

import gzip
from typing import Annotated, Any, Generic, TypeVar

import msgspec

from allennlp_budget.schema.formats import Index, Stored

LOWEST_LEVEL, HIGHEST_LEVEL = -70, 160
Level = Annotated[int, msgspec.Meta(ge=LOWEST_LEVEL, le=HIGHEST_LEVEL)]
"""How sure an answer is: ten times the log-odds of its label, rounded down."""

Counts = list[tuple[Index, Level, Index, Index]]
"""Each entry is a label's place, a level, and the numbers of such answers and of wrong ones."""

LOWEST_CATCH_LEVEL = -300
CatchLevel = Annotated[int, msgspec.Meta(ge=LOWEST_CATCH_LEVEL, le=HIGHEST_LEVEL)]
Truths = list[tuple[Index, CatchLevel, list[int], Index]]
"""Each entry is a true label's place, the level that the model gave it, the places of the labels
that it found likelier instead (or -1, for over eight), and the number of such texts."""

StageT = TypeVar("StageT")


class StoredStep(Stored):
    """One step of a policy. `stage` is a key of the frontier's `stages`."""

    stage: str
    weights: list[float]
    threshold: float


class StoredPolicy(Stored):
    """`max_drop` is its certified bound in points, and `cost` its mean cost for a text."""

    steps: Annotated[list[StoredStep], msgspec.Meta(min_length=1)]
    max_drop: float
    cost: float


class StoredCatches(Stored):
    """How likely a policy found the true labels, from which a `min_recall` gets its thresholds."""

    certifying: Truths
    copies: Truths
    seen: Truths


class StoredTally(Stored):
    """How a policy fared, from which a `max_error` gets its thresholds.

    `counts` are those of the certifying texts, and the choosing texts gave `expected_counts` and
    `expected_drop`. Where one text's labels are wrong together, `clustering` of them count as one.
    The further rows of a text gave `copy_counts`, and the rows that training saw `seen_counts`.
    """

    policy: StoredPolicy
    counts: Counts
    expected_counts: Counts
    expected_drop: float
    clustering: Annotated[float, msgspec.Meta(ge=1)] = 1.0
    copy_counts: Counts = []  # noqa: RUF012
    seen_counts: Counts = []  # noqa: RUF012
    catches: StoredCatches | None = None


class StoredDials(Stored):
    max_words: int
    vocab_size: int | None
    selector: str
    cut: str
    unit: str
    unit_rule: str


class StoredFrontier(Stored, Generic[StageT]):
    """`policies` and `tallies` fall in cost, and were certified on so many `texts`, at `dials`.

    Without `dials` nothing was. `max_drop` is the export's flag of that name.
    """

    stages: dict[str, StageT]
    policies: Annotated[list[StoredPolicy], msgspec.Meta(min_length=1)]
    tallies: list[StoredTally]
    texts: Index
    dials: StoredDials | None
    max_drop: float | None = None


def packed(frontier: Any) -> bytes:
    return gzip.compress(msgspec.json.encode(frontier), mtime=0)


def unpacked(data: bytes) -> Any:
    return msgspec.json.decode(gzip.decompress(data))
