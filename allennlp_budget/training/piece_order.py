"""The order in which `vocab_size` keeps a transformer's pieces."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from more_itertools import unique_everseen
from numpy.typing import NDArray

from allennlp_budget.core.fingerprints import fingerprint
from allennlp_budget.core.piece_vocabulary import PieceVocabulary
from allennlp_budget.core.pieces import Pieces
from allennlp_budget.fitting.census import FEWEST_HOLDERS
from allennlp_budget.schema.records import Record

_COUNTED_TEXTS = 40_000
_COUNTED_CHARACTERS = 4000


def piece_order(pieces: Pieces, records: Sequence[Record]) -> NDArray[np.int32]:
    """Rank the pieces by their counts. A rare one counts as absent, or it would spell its text."""
    sample = records[:: -(-len(records) // _COUNTED_TEXTS)]
    counts: Counter[int] = Counter()
    holders: Counter[int] = Counter()
    for record in unique_everseen(sample, key=lambda each: fingerprint(each.texts)):
        [encoding] = pieces.encode([text[:_COUNTED_CHARACTERS] for text in record.texts])
        counts.update(encoding.ids)
        holders.update(set(encoding.ids))
    common = {piece: counts[piece] for piece in counts if holders[piece] >= FEWEST_HOLDERS}
    return np.array(PieceVocabulary(pieces.tokenizer).ranked(common), np.int32)
