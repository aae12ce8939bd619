"""An exported graph on ONNX Runtime."""

from functools import cached_property
from typing import Any

import numpy as np
import onnxruntime

from allennlp_budget.core.batch import Fragments, Network
from allennlp_budget.core.dials import Dials
from allennlp_budget.core.grouping import group_by_length
from allennlp_budget.core.pieces import Pieces
from allennlp_budget.errors import InputError
from allennlp_budget.schema.tasks.task import Logits

# Attention takes memory by the square of a fragment's length: 800 MB at this one.
MAX_ATTENDED_WORDS = 10_000
# A call costs less here than in torch, so batches can be small enough for the nearer cache.
_BATCH_WORDS = 1280
# The most padded pieces in a transformer's call, and what one more call costs, in pieces.
_PIECE_BATCH = 384, 8


class OnnxNetwork:
    """The graph takes `word_ids` as (words, batch), padded with the unknown word, and `lengths`."""

    def __init__(self, graph: bytes, unknown_row: int) -> None:
        # These kernels are too small to share out. Threads take whole batches instead.
        self._session = session_of(graph, threads=1)
        self._unknown_row = unknown_row
        self._attends = "attends" in self._session.get_modelmeta().custom_metadata_map

    def __call__(self, fragments: Fragments) -> Logits:
        texts = fragments.word_ids
        if self._attends and texts.lengths.max() > MAX_ATTENDED_WORDS:
            raise InputError(
                f"an exported BCN reads at most {MAX_ATTENDED_WORDS:,} words of a text, not "
                f"{texts.lengths.max():,}; lower max_words"
            )
        word_ids = np.append(texts.values, self._unknown_row)
        # An empty fragment is read as one unknown word.
        lengths = np.maximum(texts.lengths, 1).astype(np.int32)
        batches, outputs = group_by_length(lengths, _BATCH_WORDS), []
        for rows in batches:
            step = np.arange(lengths[rows[0]])[:, None]
            places = np.where(step < texts.lengths[rows], texts.starts[rows] + step, -1)
            inputs = {"word_ids": word_ids.take(places), "lengths": lengths[rows]}
            outputs += self._session.run(None, inputs)
        logits: Logits = np.empty((len(texts), outputs[0].shape[1]), np.float32)
        logits[np.concatenate(batches)] = np.concatenate(outputs)
        return logits

    def use_threads(self, count: int) -> int:
        return count


class OnnxTransformer:
    """The graph takes `piece_ids`, `mask` and perhaps `type_ids`, each as (batch, pieces)."""

    def __init__(self, graph: bytes, pieces: Pieces) -> None:
        self._graph, self._pieces, self._threads = graph, pieces, 1

    @cached_property
    def _session(self) -> Any:
        return session_of(self._graph, self._threads)

    def __call__(self, fragments: Fragments) -> Logits:
        names, order, outputs = [each.name for each in self._session.get_inputs()], [], []
        for rows, inputs in self._pieces.batches(fragments.encodings, *_PIECE_BATCH):
            order.append(rows)
            outputs += self._session.run(None, {name: inputs[name] for name in names})
        logits: Logits = np.concatenate(outputs)[np.concatenate(order).argsort()]
        return logits

    def use_threads(self, count: int) -> int:
        """Here the kernels share the work, so that a few texts gain as much as many do."""
        self._threads = count
        vars(self).pop("_session", None)
        return 1


def onnx_network(graph: bytes, dials: Dials) -> Network:
    if dials.pieces is None:
        return OnnxNetwork(graph, dials.unknown_row)
    return OnnxTransformer(graph, dials.pieces)


def session_of(graph: bytes, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.enable_mem_pattern = False  # No two calls have the same shapes.
    options.log_severity_level = 3
    providers, slower = ["CPUExecutionProvider"], ["SkipLayerNormFusion", "BiasGeluFusion"]
    return onnxruntime.InferenceSession(graph, options, providers, disabled_optimizers=slower)
