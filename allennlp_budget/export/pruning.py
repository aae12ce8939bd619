"""An archive's words and selectors, less all that an export leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.dials import Dials
from allennlp_budget.core.lexicon import Lexicon, WordIds
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.core.scorer import FirstWords, InContext, RandomWords, Ranking, Scorer
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.errors import InputError, shown
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.folder import Files
from allennlp_budget.inference.stored_parts import load_encoder, load_networks
from allennlp_budget.schema.export_format import ENCODER_GRAPH
from allennlp_budget.schema.settings import Settings


@dataclass(frozen=True)
class Pruned:
    source: Engine
    rows: WordIds
    """The archive's rows that are kept."""
    new_rows: WordIds
    """For each of the archive's rows, the export's, or -1."""
    dials: Dials
    linear: NgramModel | None

    def engine(self, graphs: Files, depths: Sequence[int] = ()) -> Engine:
        """It is light unless the encoder's graph is among them. `depths` are a transformer's."""
        new_rows, unknown_row = self.new_rows.tolist(), self.dials.unknown_row
        rows = {form: new_rows[row] for form, row in self.source.lexicon.rows.items()}
        lexicon = Lexicon(
            {form: row for form, row in rows.items() if row >= 0},
            unknown_row,
            self.source.lexicon.rules,
        )
        whole, parts = self.source.network, load_networks(graphs, self.dials, self.linear, depths)
        parts = replace(parts, light_weights=whole.light_weights)
        if whole.encoder and ENCODER_GRAPH in graphs:
            encoder = load_encoder(graphs, whole.encoder.pieces, depths)
            parts = replace(parts, encoder=encoder, weights=whole.weights)
        return Engine(lexicon, self.dials, parts, self.source.task)


def pruned(source: Engine, vocab_size: int | None) -> Pruned:
    dials = source.dials
    fragmenter = dials.fragmenter(Settings(vocab_size=vocab_size))
    order, size = dials.vocabulary, fragmenter.vocab_size
    is_kept = _known_rows(dials, vocab_size)
    rows = is_kept.nonzero()[0]
    new_rows = np.where(is_kept, is_kept.cumsum() - 1, -1)
    linear = source.network.linear and source.network.linear.renumbered(new_rows)
    scorers = {
        name: Ranking(each.table[rows]) if isinstance(each, Ranking) else each
        for name, each in _scorers_on(dials, linear).items()
        if isinstance(each, Ranking | InContext | FirstWords | RandomWords)
    }
    if dials.selector not in scorers:
        raise InputError(
            f"the selector {shown(dials.selector)} is a "
            f"{type(dials.scorers[dials.selector]).__name__}, which export does not cover; name "
            f"one of {shown(sorted(scorers))} with --selector"
        )
    if isinstance(scorers[dials.selector], RandomWords) and len(rows) < len(is_kept):
        raise InputError(
            f"the selector {shown(dials.selector)} draws by the words' rows, which a smaller "
            "vocabulary renumbers; name another with --selector"
        )
    own = replace(
        dials,
        scorers=scorers,
        vocabulary=VocabularyOrder(order.places[rows], size or order.full_size, size is not None),
        vocab_size=None,
        pieces=fragmenter.pieces,
        unknown_row=int(new_rows[dials.unknown_row]),
        word_shares=None if dials.word_shares is None else dials.word_shares[rows],
    )
    return Pruned(source, rows, new_rows, own, linear)


def with_linear_stage(engine: Engine, linear: NgramModel | None) -> Engine:
    dials = replace(engine.dials, scorers=_scorers_on(engine.dials, linear))
    return replace(engine, dials=dials, network=replace(engine.network, linear=linear))


def _known_rows(dials: Dials, vocab_size: int | None) -> NDArray[np.bool_]:
    order, size = dials.vocabulary, dials.fragmenter(Settings(vocab_size=vocab_size)).vocab_size
    is_kept = order.knows(np.arange(len(order.places)), size or order.full_size)
    is_kept[[0, dials.unknown_row]] = True  # Row 0 is padding.
    return is_kept


def _scorers_on(dials: Dials, linear: NgramModel | None) -> dict[str, Scorer]:
    """Those that read the linear stage get this one, or go with it."""
    return {
        name: InContext(linear) if linear and isinstance(each, InContext) else each
        for name, each in dials.scorers.items()
        if linear or not isinstance(each, InContext)
    }
