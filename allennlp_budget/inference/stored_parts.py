"""A model's linear stage and networks, to and from an export's files."""

from dataclasses import replace

import numpy as np

from allennlp_budget.core.exits import Exits
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.core.parts import Parts, Transformer
from allennlp_budget.core.pieces import Pieces
from allennlp_budget.core.tables.network import TableNetwork
from allennlp_budget.core.tables.weights import TableWeights
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.folder import Files, arrays_in, file_of
from allennlp_budget.schema import export_format as stored
from allennlp_budget.schema.tasks import Task


def save_parts(parts: Parts, files: Files) -> stored.StoredTransformer | None:
    """Add all but the graphs to `files`, and give the manifest's entry for any transformer."""
    if linear := parts.linear:
        files[stored.LINEAR_FILE] = file_of(
            {
                "key_steps": np.diff(linear.keys, prepend=0),
                "weights": linear.weights.astype(np.float16),
                "masses": linear.masses.astype(np.float16),
                "bias": linear.bias,
            }
        )
    if isinstance(parts.word_network, TableNetwork):
        files[stored.TABLES] = file_of(parts.word_network.weights.arrays())
    if parts.transformer is None:
        return None
    pieces = parts.transformer.pieces
    files[stored.TOKENIZER] = pieces.tokenizer.encode()
    padding = pieces.pad_id, pieces.pads_left, pieces.pads
    return stored.StoredTransformer(pieces.window, *padding, parts.transformer.is_frozen)


def load_linear(files: Files, task: Task) -> NgramModel | None:
    if stored.LINEAR_FILE not in files:
        return None
    arrays = arrays_in(files[stored.LINEAR_FILE])
    keys = arrays["key_steps"].cumsum()
    gives_one_number = len(task.names) == 1
    return NgramModel(
        keys, arrays["weights"], arrays["bias"], arrays.get("masses"), gives_one_number
    )


def load_networks(engine: Engine, entry: stored.StoredTransformer | None, files: Files) -> Engine:
    """Give the model with the networks of these files. Only graphs need ONNX Runtime."""
    dials, parts = engine.dials, engine.parts
    if stored.TABLES in files:
        weights = TableWeights.of_arrays(arrays_in(files[stored.TABLES]))
        network = TableNetwork(weights, dials.unknown_row)
        wanted = len(dials.vocabulary.places), len(engine.task.names)
        if (len(weights.vectors), len(weights.output_bias)) != wanted:
            raise ValueError("the network does not fit its words and labels")
        network.kernel  # noqa: B018  Its tables are built and checked here, and not in a request.
        parts = replace(parts, word_network=network)
    elif stored.GRAPH in files:
        from allennlp_budget.inference.onnx_network import OnnxNetwork

        parts = replace(parts, word_network=OnnxNetwork(files, dials.unknown_row))
    if entry is not None:
        from allennlp_budget.inference.onnx_transformer import OnnxTransformer

        tokenizer = files[stored.TOKENIZER].decode()
        sides = 1 + engine.task.pairs
        pieces = Pieces(tokenizer, entry.window, entry.pad_id, entry.pads_left, sides, entry.pads)
        if not entry.is_frozen:
            pieces = replace(pieces, order=dials.piece_order)
            dials = replace(dials, pieces=pieces)
        graphs = OnnxTransformer(files, pieces, entry.depths)
        exits = Exits(entry.depths, graphs.logits_by_depth) if entry.depths else None
        parts = replace(parts, transformer=Transformer(graphs, pieces, entry.is_frozen, exits))
    return replace(engine, dials=dials, parts=parts)
