"""An exported transformer on ONNX Runtime."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from allennlp_budget.core.batch import Fragments
from allennlp_budget.core.pieces import Pieces
from allennlp_budget.inference.folder import Files
from allennlp_budget.inference.onnx_network import session_of
from allennlp_budget.schema.export_format import EARLIER_STATES, TRANSFORMER_GRAPH, graph_names
from allennlp_budget.schema.tasks.task import Logits

# The most padded pieces in a call, and what one more call costs, in pieces.
_BATCH = 384, 8


class OnnxTransformer:
    """Its graph takes some of `piece_ids`, `mask` and `type_ids`, and gives `logits`.

    In format version 2 it may be cut at each exit. A graph that ends there also gives `states`,
    which the next takes as `earlier_states`.
    """

    def __init__(self, files: Files, pieces: Pieces, depths: Sequence[int] = ()) -> None:
        self._graphs = [files[name] for name in graph_names(TRANSFORMER_GRAPH, depths)]
        self._pieces = pieces
        self._threads = 1

    @cached_property
    def _sessions(self) -> list[tuple[Any, list[str]]]:
        sessions = [session_of(graph, self._threads) for graph in self._graphs]
        return [(session, [given.name for given in session.get_inputs()]) for session in sessions]

    def __call__(self, fragments: Fragments) -> Logits:
        return np.ascontiguousarray(self.logits_by_depth(fragments)[:, -1])

    def logits_by_depth(self, fragments: Fragments) -> Logits:
        """Give each graph's logits, as (examples, graphs, outputs)."""
        order, outputs = [], []
        for rows, given in self._pieces.batches(fragments.encodings, *_BATCH):
            inputs: dict[str, Any] = dict(given)
            by_depth = []
            for session, names in self._sessions:
                logits, *states = session.run(None, {name: inputs[name] for name in names})
                inputs.update(zip([EARLIER_STATES], states, strict=False))
                by_depth.append(logits)
            order.append(rows)
            outputs.append(np.stack(by_depth, axis=1))
        return np.asarray(np.concatenate(outputs)[np.concatenate(order).argsort()])

    def use_threads(self, count: int) -> int:
        """Here the kernels share the work, so that a few texts gain as much as many do."""
        self._threads = count
        vars(self).pop("_sessions", None)
        return 1
