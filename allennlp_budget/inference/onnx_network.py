"""An exported graph on ONNX Runtime."""

from functools import cached_property
from typing import Any

import numpy as np
import onnxruntime

from allennlp_budget.core.batch import Fragments
from allennlp_budget.core.grouping import group_by_length
from allennlp_budget.errors import InputError
from allennlp_budget.inference.folder import Files
from allennlp_budget.inference.sharing import with_shared
from allennlp_budget.schema.export_format import GRAPH, UNPADDED_GRAPH
from allennlp_budget.schema.tasks.task import Logits

# Attention takes memory by the square of a fragment's length: 800 MB at this one.
MAX_ATTENDED_WORDS = 10_000
# A call costs less here than in torch, so batches can be small enough for the nearer cache.
_BATCH_WORDS = 1280


class OnnxNetwork:
    """The graph takes `word_ids` as (words, batch), padded with the unknown word, and `lengths`.

    Half its operators deal with padding, and each takes microseconds however short the text. So a
    batch that needs none goes through a second graph without them, if the export has one.
    """

    def __init__(self, files: Files, unknown_row: int) -> None:
        self._graph = files[GRAPH]
        self._rest = files.get(UNPADDED_GRAPH)
        self._unknown_row = unknown_row
        # These kernels are too small to share out. Threads take whole batches instead.
        self._session = session_of(self._graph, threads=1)
        self._attends = "attends" in self._session.get_modelmeta().custom_metadata_map

    @cached_property
    def _unpadded(self) -> Any:
        if self._rest is None:
            return self._session
        return session_of(with_shared(self._rest, self._graph), threads=1)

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


def session_of(graph: bytes, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.enable_mem_pattern = False  # No two calls have the same shapes.
    options.log_severity_level = 3
    providers, slower = ["CPUExecutionProvider"], ["SkipLayerNormFusion", "BiasGeluFusion"]
    return onnxruntime.InferenceSession(graph, options, providers, disabled_optimizers=slower)
