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
from allennlp_budget.inference.folder import Files
from allennlp_budget.inference.sharing import with_shared
from allennlp_budget.schema.export_format import GRAPH, UNPADDED_GRAPH
from allennlp_budget.schema.tasks.task import Logits

# Attention takes memory by the square of a fragment's length: 800 MB at this one.
MAX_ATTENDED_WORDS = 10_000
# A call costs less here than in torch, so batches can be small enough for the nearer cache.
_BATCH_WORDS = 1280
# The most padded pieces in a transformer's call, and what one more call costs, in pieces.
_PIECE_BATCH = 384, 8


class OnnxNetwork:
    """The graph takes `word_ids` as (words, batch), padded with the unknown word, and `lengths`.

    Half its operators deal with padding, and each takes microseconds however short the text. So a
    batch that needs none goes through a second graph without them, if the export has one.
    """

    def __init__(self, files: Files, unknown_row: int) -> None:
        # These kernels are too small to share out. Threads take whole batches instead.
        self._session = session_of(files[GRAPH], threads=1)
        self._files, self._unknown_row = files, unknown_row
        self._attends = "attends" in self._session.get_modelmeta().custom_metadata_map

    @cached_property
    def _unpadded(self) -> Any:
        if UNPADDED_GRAPH not in self._files:
            return self._session
        return session_of(with_shared(self._files[UNPADDED_GRAPH], self._files[GRAPH]), threads=1)

    def __call__(self, fragments: Fragments) -> Logits:
        texts = fragments.word_ids
        if len(texts) == 1 and 0 < len(texts.values) <= MAX_ATTENDED_WORDS:
            inputs = {"word_ids": texts.values[:, None], "lengths": texts.lengths.astype(np.int32)}
            logits: Logits = self._unpadded.run(["logits"], inputs)[0]
            return logits
        if self._attends and texts.lengths.max() > MAX_ATTENDED_WORDS:
            raise InputError(
                f"an exported BCN reads at most {MAX_ATTENDED_WORDS:,} words of a text, not "
                f"{texts.lengths.max():,}; lower max_words"
            )
        word_ids, starts = np.append(texts.values, self._unknown_row), texts.starts
        # An empty fragment is read as one unknown word.
        lengths = np.maximum(texts.lengths, 1).astype(np.int32)
        batches, outputs = group_by_length(lengths, _BATCH_WORDS), []
        for rows in batches:
            own = lengths[rows]
            step = np.arange(own[0])[:, None]
            places = np.where(step < texts.lengths[rows], starts[rows] + step, -1)
            session = self._unpadded if own[0] == own[-1] else self._session
            outputs += session.run(["logits"], {"word_ids": word_ids.take(places), "lengths": own})
        logits = np.empty((len(texts), outputs[0].shape[1]), np.float32)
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


def onnx_network(files: Files, dials: Dials) -> Network:
    if dials.pieces is None:
        return OnnxNetwork(files, dials.unknown_row)
    return OnnxTransformer(files[GRAPH], dials.pieces)


def session_of(graph: bytes, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.enable_mem_pattern = False  # No two calls have the same shapes.
    options.log_severity_level = 3
    providers, slower = ["CPUExecutionProvider"], ["SkipLayerNormFusion", "BiasGeluFusion"]
    return onnxruntime.InferenceSession(graph, options, providers, disabled_optimizers=slower)
