"""A model's words and selectors, less all that an export leaves out."""

from dataclasses import dataclass, replace

import numpy as np

from allennlp_budget.core.dials import Dials
from allennlp_budget.core.lexicon import Lexicon, WordIds
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.core.parts import Parts
from allennlp_budget.core.scorer import FirstWords, InContext, RandomWords, Ranking, Scorer
from allennlp_budget.core.tables.network import TableNetwork
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.errors import InputError, shown
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.settings import Settings


@dataclass(frozen=True)
class Pruned:
    """The plain data of an export, and where it came from."""

    source: Engine
    data: Engine
    """It has no policies yet, and no network but a table network, which is plain data too."""
    rows: WordIds
    """The source's rows that are kept."""
    vocab_size: int | None = None

    @property
    def keeps_every_word(self) -> bool:
        return len(self.rows) == len(self.source.dials.vocabulary.places)


def is_plain(scorer: Scorer) -> bool:
    """Say whether a selector is data alone, and so can go into an export."""
    return isinstance(scorer, Ranking | InContext | FirstWords | RandomWords)


def unpruned(source: Engine) -> Pruned:
    """Give the data of an export that leaves nothing out."""
    network = source.parts.word_network
    parts = Parts(source.parts.linear, network if isinstance(network, TableNetwork) else None)
    data = replace(source, parts=parts, policies=None)
    return Pruned(source, data, np.arange(len(source.dials.vocabulary.places)))


def pruned(source: Engine, vocab_size: int | None) -> Pruned:
    """Give the data of an export that has no row for a word which it would not know."""
    dials, order = source.dials, source.dials.vocabulary
    fragmenter = dials.fragmenter(Settings(vocab_size=vocab_size))
    size = fragmenter.vocab_size
    is_kept = order.knows(np.arange(len(order.places)), size or order.full_size)
    is_kept[[0, dials.unknown_row]] = True  # Row 0 is padding.
    rows = is_kept.nonzero()[0]
    new_rows = np.where(is_kept, is_kept.cumsum() - 1, -1)

    linear = source.parts.linear and source.parts.linear.renumbered(new_rows)
    scorers = {
        name: Ranking(scorer.table[rows]) if isinstance(scorer, Ranking) else scorer
        for name, scorer in _scorers_on(dials, linear).items()
        if is_plain(scorer)
    }
    _check_selector(dials, scorers, keeps_every_word=bool(is_kept.all()))
    kept_dials = replace(
        dials,
        scorers=scorers,
        quantiles={name: dials.quantiles[name] for name in scorers},
        vocabulary=VocabularyOrder(order.places[rows], size or order.full_size, size is not None),
        vocab_size=None,
        pieces=fragmenter.pieces,
        unknown_row=int(new_rows[dials.unknown_row]),
        word_shares=None if dials.word_shares is None else dials.word_shares[rows],
    )
    words = {form: int(new_rows[row]) for form, row in source.lexicon.rows.items() if is_kept[row]}
    network = None
    if isinstance(whole := source.parts.word_network, TableNetwork):
        network = TableNetwork(whole.weights.of_rows(rows), kept_dials.unknown_row)
    data = replace(
        unpruned(source).data,
        lexicon=Lexicon(words, kept_dials.unknown_row, source.lexicon.rules),
        dials=kept_dials,
        parts=Parts(linear, network),
        cross_validation=source.cross_validation if is_kept.all() else None,
    )
    return Pruned(source, data, rows, vocab_size)


def without_linear_stage(model: Engine) -> Engine:
    scorers = _scorers_on(model.dials, None)
    quantiles = {name: model.dials.quantiles[name] for name in scorers}
    dials = replace(model.dials, scorers=scorers, quantiles=quantiles)
    return replace(model, dials=dials, parts=replace(model.parts, linear=None))


def _check_selector(dials: Dials, kept: dict[str, Scorer], keeps_every_word: bool) -> None:
    if dials.selector not in kept:
        raise InputError(
            f"the selector {shown(dials.selector)} is a "
            f"{type(dials.scorers[dials.selector]).__name__}, which export does not cover; name "
            f"one of {shown(sorted(kept))} with --selector"
        )
    if isinstance(kept[dials.selector], RandomWords) and not keeps_every_word:
        raise InputError(
            f"the selector {shown(dials.selector)} draws by the words' rows, which a smaller "
            "vocabulary renumbers; name another with --selector"
        )


def _scorers_on(dials: Dials, linear: NgramModel | None) -> dict[str, Scorer]:
    """Those that read the linear stage get this one, or go with it."""
    return {
        name: InContext(linear) if linear and isinstance(scorer, InContext) else scorer
        for name, scorer in dials.scorers.items()
        if linear or not isinstance(scorer, InContext)
    }
