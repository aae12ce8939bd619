"""The schema of an export's `manifest.json`. Each kind of task adds its own part."""

from collections.abc import Sequence
from typing import Any, Final, Literal

from allennlp_budget.schema.cross_validation_format import StoredCrossValidation
from allennlp_budget.schema.formats import NO_NAMES, ColumnNames, Index, Stored, Tagged, WordRules
from allennlp_budget.schema.frontier_format import StoredDials
from allennlp_budget.schema.tasks import StoredTask

EXPORT: Final = "allennlp-budget export"
MANIFEST, GRAPH, TOKENIZER = "manifest.json", "network.onnx", "tokenizer.json"
UNPADDED_GRAPH, ENCODER_GRAPH, LINEAR = "unpadded.npz", "encoder.onnx", "linear.npz"
WORDS_FILE, RANKINGS = "words.json", "rankings.npz"
SMALL_GRAPH, SMALL_UNPADDED = "small.onnx", "small-unpadded.npz"
FRONTIER, SEEN = "frontier.json.gz", "seen.npz"
EARLIER_STATES = "earlier_states"
"""The input by which a transformer's graph goes on from an exit."""


def graph_names(first: str, depths: Sequence[int]) -> list[str]:
    """A transformer has a further graph after each exit."""
    return [first, *(first.replace(".", f"-after-{depth}.") for depth in depths[:-1])]


class StoredWordNetwork(Tagged, tag="words"):
    """Its graph takes words' rows."""


class StoredPieceNetwork(Tagged, tag="pieces"):
    """A transformer. Its graphs take the pieces of tokenizer.json.

    Unless it `pads`, a batch has texts of one length. `depths` has the number of layers at each
    exit, and then that of all the layers; without exits it is empty.
    """

    window: int
    pad_id: int
    pads_left: bool
    pads: bool = True
    depths: list[Index] = []  # noqa: RUF012


class StoredEncoder(Stored):
    """A frozen encoder, whose first graph is encoder.onnx.

    `weights` are those of the linear stage's logits, the network's and its own.
    """

    network: StoredPieceNetwork
    weights: list[float]


class StoredJoin(Stored):
    """A fixed budget's answer. `weights` go with the linear stage's logits and the network's."""

    weights: list[float]
    encoder: StoredEncoder | None


class StoredRanking(Tagged, tag="ranking"):
    """Its arrays in rankings.npz are scores_NUMBER and quantiles_NUMBER."""

    number: Index


class StoredFirstWords(Tagged, tag="first_words"):
    number: Index


class StoredRandomWords(Tagged, tag="random_words"):
    number: Index
    seed: int


class StoredInContext(Tagged, tag="context"):
    """It scores by the weights in linear.npz."""

    number: Index


StoredSelector = StoredRanking | StoredInContext | StoredFirstWords | StoredRandomWords


class StoredVocabulary(Stored):
    """Of the rows in words.json. `usual_share` is how many of a new text's words it should have."""

    size: Index
    is_pruned: bool
    unknown_row: Index
    usual_share: float | None = None


class StoredDefaults(StoredDials):
    budget: float


class StoredFile(Stored):
    bytes: Index
    sha256: str


class Manifest(Stored, kw_only=True):
    """The file has one more key, `sha256`: that of these fields as JSON with sorted keys."""

    format: Literal["allennlp-budget export"]
    format_version: int
    word_rules: WordRules
    task: StoredTask
    network: StoredWordNetwork | StoredPieceNetwork
    join: StoredJoin | None = None
    vocabulary: StoredVocabulary
    selectors: dict[str, StoredSelector]
    defaults: StoredDefaults
    columns: ColumnNames = NO_NAMES
    cross_validation: StoredCrossValidation | None = None
    about: dict[str, Any]
    files: dict[str, StoredFile]
