"""From an AllenNLP model's networks to ONNX graphs. Each is checked against its source."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.core.parts import LINEAR, TRANSFORMER, WORD_NETWORK, Transformer
from allennlp_budget.export.check import Agreement
from allennlp_budget.export.converted import FLOAT, INT8_TABLE, Converted, Say, as_plain_data
from allennlp_budget.export.pruning import Pruned
from allennlp_budget.export.quantizing import best_precision, word_graphs
from allennlp_budget.export.tracing import Traced
from allennlp_budget.export.transformer import TransformerGraphs
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.folder import Files
from allennlp_budget.inference.onnx_network import OnnxNetwork
from allennlp_budget.inference.onnx_transformer import OnnxTransformer
from allennlp_budget.schema.records import Record


def convert(
    model: BudgetedModel, kept: Pruned, precision: str | None, trial: Sequence[Record], say: Say
) -> Converted:
    """Convert those of the model's networks that `kept.source` has."""
    transformer: Traced | None
    if isinstance(model, PieceModel):
        word_model, transformer = model.student, model
    else:
        assert isinstance(model, WordModel)
        word_model, transformer = model, model.frozen_encoder
    parts = kept.source.parts
    if parts.transformer is None and kept.data.parts.word_network is not None:
        return as_plain_data(kept, precision, trial, say)
    exact = converted = Converted(kept.data, lambda _: None)
    if word_model is not None and parts.word_network and not kept.data.parts.word_network:
        word_precision = precision
        if parts.has_student:  # Rounding its layers too would save little beside the transformer.
            word_precision = FLOAT if precision == FLOAT else INT8_TABLE
        exact, converted = _with_word_network(word_model, kept, word_precision, trial, say)
    if transformer is not None and parts.transformer is not None:
        converted = _with_transformer(transformer, kept, exact, converted, precision, trial, say)
    return converted


def _with_word_network(
    network: WordModel, kept: Pruned, precision: str | None, trial: Sequence[Record], say: Say
) -> tuple[Converted, Converted]:
    """Give the model with that network in float, and with it at the precision that is taken."""
    roles = {LINEAR, WORD_NETWORK} & kept.source.weights.keys() | {WORD_NETWORK}
    agreement = Agreement(_answering_by(kept.source, roles), trial, kept.vocab_size)

    def at(precision: str) -> Converted:
        graphs = word_graphs(network, kept.rows, precision)
        word_network = OnnxNetwork(graphs, kept.data.dials.unknown_row)
        model = replace(kept.data, parts=replace(kept.data.parts, word_network=word_network))
        check = partial(agreement.check, is_float=precision == FLOAT)
        return Converted(model, check, graphs, precision, is_rounded=precision != FLOAT)

    exact = at(FLOAT)
    exact.check(_answering_by(exact.model, roles))
    if precision is None and trial:
        precision = best_precision(lambda each: _answering_by(at(each).model, roles), trial, say)
    if precision in (None, FLOAT):
        return exact, exact
    rounded = at(precision)
    rounded.check(_answering_by(rounded.model, roles))
    return exact, rounded


def _with_transformer(
    network: Traced,
    kept: Pruned,
    exact: Converted,
    converted: Converted,
    precision: str | None,
    trial: Sequence[Record],
    say: Say,
) -> Converted:
    """Add the transformer to `converted`. `exact` has the same word network in float."""
    source = kept.source.parts.transformer
    assert source is not None
    pieces = kept.data.dials.pieces or source.pieces
    agreement = Agreement(kept.source, trial, kept.vocab_size)

    def beside(others: Converted, graphs: Files) -> Engine:
        transformer = Transformer(OnnxTransformer(graphs, pieces), pieces, source.is_frozen)
        return replace(others.model, parts=replace(others.model.parts, transformer=transformer))

    def check(graphs: Files, is_float: bool) -> None:
        agreement.check(beside(exact if is_float else converted, graphs), is_float)

    graphs, taken = TransformerGraphs(network, pieces, kept.source, trial, say).best(
        precision, check
    )
    is_float = taken == FLOAT and not (source.is_frozen and converted.is_rounded)
    return Converted(
        beside(converted, graphs),
        partial(agreement.check, is_float=is_float),
        converted.graphs | graphs,
        converted.precision if source.is_frozen and converted.graphs else taken,
        converted.is_rounded or taken != FLOAT,
    )


def _answering_by(model: Engine, roles: Collection[str]) -> Engine:
    """Give the model in which only these roles have a say, and none is the transformer."""
    assert TRANSFORMER not in roles
    weights = {
        role: model.weights.get(role, 1.0) for role in (LINEAR, WORD_NETWORK) if role in roles
    }
    parts = replace(model.parts, transformer=None)
    return replace(model, parts=parts, weights=weights, policies=None)
