"""An exported graph on ONNX Runtime."""

import numpy as np
import onnxruntime

from allennlp_budget.errors import InputError
from allennlp_budget.runtime.answers import Logits
from allennlp_budget.runtime.batch import Fragments
from allennlp_budget.selection.batches import group_by_length

# Attention takes memory by the square of a fragment's length: 800 MB at this one.
MAX_ATTENDED_WORDS = 10_000
# A call costs less here than in torch, so batches can be small enough for the nearer cache.
_BATCH_WORDS = 1280


class OnnxNetwork:
    """The graph takes `word_ids` as (words, batch), padded with the unknown word, and `lengths`."""

    def __init__(self, graph: bytes, unknown_row: int) -> None:
        options = onnxruntime.SessionOptions()
        # These kernels are too small to share out. Threads take whole batches instead.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # No two calls have the same shapes.
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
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
