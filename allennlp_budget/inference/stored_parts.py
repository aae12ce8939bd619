"""An export's classifiers, to and from its files."""

from collections.abc import Sequence

import numpy as np

from allennlp_budget.core.batch import Network
from allennlp_budget.core.depth import Layered
from allennlp_budget.core.dials import Dials
from allennlp_budget.core.joined import Encoder, Joined
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.core.pieces import Pieces
from allennlp_budget.inference.folder import Files, arrays_in, file_of
from allennlp_budget.inference.onnx_network import OnnxNetwork
from allennlp_budget.inference.onnx_transformer import OnnxTransformer
from allennlp_budget.schema import export_format as stored


def save_parts(parts: Joined, files: Files) -> stored.StoredJoin | None:
    """Add all but the graphs to `files`."""
    if linear := parts.linear:
        files[stored.LINEAR] = file_of(
            {
                "key_steps": np.diff(linear.keys, prepend=0),
                "weights": linear.weights.astype(np.float16),
                "masses": linear.masses.astype(np.float16),
                "bias": linear.bias,
            }
        )
    encoder = None
    if parts.encoder:
        own = save_transformer(parts.encoder.network, parts.encoder.pieces, files)
        encoder = stored.StoredEncoder(own, list(parts.weights))
    return stored.StoredJoin(list(parts.light_weights), encoder) if parts.light_weights else None


def save_transformer(network: Network, pieces: Pieces, files: Files) -> stored.StoredPieceNetwork:
    assert isinstance(network, Layered)
    files[stored.TOKENIZER] = pieces.tokenizer.encode()
    padding = pieces.pad_id, pieces.pads_left, pieces.pads
    return stored.StoredPieceNetwork(pieces.window, *padding, list(network.depths))


def load_pieces(network: stored.StoredPieceNetwork, files: Files, sides: int = 1) -> Pieces:
    tokenizer = files[stored.TOKENIZER].decode()
    return Pieces(tokenizer, network.window, network.pad_id, network.pads_left, sides, network.pads)


def load_linear(files: Files) -> NgramModel | None:
    if stored.LINEAR not in files:
        return None
    arrays = arrays_in(files[stored.LINEAR])
    keys = arrays["key_steps"].cumsum()
    return NgramModel(keys, arrays["weights"], arrays["bias"], arrays.get("masses"))


def load_networks(
    files: Files, dials: Dials, linear: NgramModel | None, depths: Sequence[int]
) -> Joined:
    """Without a join."""
    if dials.pieces is None:
        return Joined(OnnxNetwork(files, dials.unknown_row), linear)
    small = None
    if stored.SMALL_GRAPH in files:
        small = OnnxNetwork(files, dials.unknown_row, stored.SMALL_GRAPH, stored.SMALL_UNPADDED)
    return Joined(OnnxTransformer(files, stored.GRAPH, dials.pieces, depths), linear, small=small)


def load_encoder(files: Files, pieces: Pieces, depths: Sequence[int]) -> Encoder:
    return Encoder(OnnxTransformer(files, stored.ENCODER_GRAPH, pieces, depths), pieces)


def with_join(parts: Joined, join: stored.StoredJoin | None, files: Files) -> Joined:
    if join is None:
        return parts
    if parts.linear is None:
        raise KeyError(stored.LINEAR)
    if join.encoder is None:
        return Joined(parts.network, parts.linear, join.weights)
    own = join.encoder.network
    encoder = load_encoder(files, load_pieces(own, files), own.depths)
    return Joined(parts.network, parts.linear, join.weights, encoder, join.encoder.weights)
