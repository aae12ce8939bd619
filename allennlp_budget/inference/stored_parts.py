"""An export's classifiers, to and from its files."""

import numpy as np

from allennlp_budget.core.dials import Dials
from allennlp_budget.core.joined import Encoder, Joined
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.core.pieces import Pieces
from allennlp_budget.inference.folder import Files, arrays_in, file_of
from allennlp_budget.inference.onnx_network import OnnxTransformer, onnx_network
from allennlp_budget.schema.export_format import (
    ENCODER_GRAPH,
    LINEAR,
    TOKENIZER,
    StoredEncoder,
    StoredJoin,
)


def save_parts(parts: Joined, files: Files) -> StoredJoin | None:
    """Add all but the graphs to `files`."""
    if linear := parts.linear:
        files[LINEAR] = file_of(
            {
                "key_steps": np.diff(linear.keys, prepend=0),
                "weights": linear.weights.astype(np.float16),
                "masses": linear.masses.astype(np.float16),
                "bias": linear.bias,
            }
        )
    encoder = None
    if parts.encoder:
        pieces = parts.encoder.pieces
        files[TOKENIZER] = pieces.tokenizer.encode()
        encoder = StoredEncoder(pieces.window, pieces.pad_id, list(parts.weights))
    return StoredJoin(list(parts.light_weights), encoder) if parts.light_weights else None


def load_linear(files: Files) -> NgramModel | None:
    if LINEAR not in files:
        return None
    arrays = arrays_in(files[LINEAR])
    keys = arrays["key_steps"].cumsum()
    return NgramModel(keys, arrays["weights"], arrays["bias"], arrays.get("masses"))


def load_parts(
    join: StoredJoin | None, files: Files, dials: Dials, linear: NgramModel | None
) -> Joined:
    network = onnx_network(files, dials)
    if join and linear is None:
        raise KeyError(LINEAR)
    if join is None or join.encoder is None:
        return Joined(network, linear, join.weights if join else ())
    pieces = Pieces(files[TOKENIZER].decode(), join.encoder.window, join.encoder.pad_id)
    encoder = Encoder(OnnxTransformer(files[ENCODER_GRAPH], pieces), pieces)
    return Joined(network, linear, join.weights, encoder, join.encoder.weights)
