"""The schema of an export's `manifest.json`. Each kind of task adds its own part."""

from collections.abc import Sequence
from typing import Any, Final, Literal

from allennlp_budget.schema.cross_validation_format import StoredCrossValidation
from allennlp_budget.schema.formats import NO_NAMES, ColumnNames, Index, Stored, Tagged, WordRules
from allennlp_budget.schema.frontier_format import StoredDials
from allennlp_budget.schema.tasks import StoredTask

EXPORT: Final = "allennlp-budget export"
MANIFEST = "manifest.json"
WORDS_FILE = "words.json"
RANKINGS = "rankings.npz"
LINEAR_FILE = "linear.npz"
TABLES = "network.npz"
GRAPH = "network.onnx"
UNPADDED_GRAPH = "unpadded.npz"
TRANSFORMER_GRAPH = "transformer.onnx"
TOKENIZER = "tokenizer.json"
FRONTIER = "frontier.json.gz"
SEEN = "seen.npz"
EARLIER_STATES = "earlier_states"
"""The input by which a transformer's graph goes on from an exit."""


def graph_names(first: str, depths: Sequence[int]) -> list[str]:
    """Give the files of a transformer, which has a further graph after each exit."""
    return [first, *(first.replace(".", f"-after-{depth}.") for depth in depths[:-1])]


class StoredTransformer(Stored):
    """The graph in transformer.onnx, which takes the pieces of tokenizer.json.

    Unless it `pads`, a batch has texts of one length. One that `is_frozen` stands beside the word
    network. Only format version 2 gives `depths`: the number of layers at each exit, and then that
    of all the layers.
    """

    window: int
    pad_id: int
    pads_left: bool
    pads: bool = True
    is_frozen: bool = False
    depths: list[Index] = []  # noqa: RUF012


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
    """`weights` are the policy of a fixed budget: each part's weight in the sum of the logits.

    The file has one more key, `sha256`: that of these fields as JSON with sorted keys.
    """

    format: Literal["allennlp-budget export"]
    format_version: int
    word_rules: WordRules
    task: StoredTask
    transformer: StoredTransformer | None = None
    weights: dict[Literal["linear", "word_network", "transformer"], float]
    vocabulary: StoredVocabulary
    selectors: dict[str, StoredSelector]
    defaults: StoredDefaults
    columns: ColumnNames = NO_NAMES
    cross_validation: StoredCrossValidation | None = None
    about: dict[str, Any]
    files: dict[str, StoredFile]
