"""An exported transformer on ONNX Runtime."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from allennlp_budget.core.batch import Fragments
from allennlp_budget.core.depth import Padded, States, through_layers
from allennlp_budget.core.pieces import Inputs, Pieces
from allennlp_budget.inference.folder import Files
from allennlp_budget.inference.onnx_network import session_of
from allennlp_budget.schema.export_format import EARLIER_STATES, graph_names
from allennlp_budget.schema.tasks.task import Logits

# The most padded pieces in a call, and what one more call costs, in pieces.
_BATCH = 384, 8


class OnnxTransformer:
    """One graph, and a further one after each exit.

    Each takes some of `piece_ids`, `mask` and `type_ids`, as (batch, pieces), and gives `logits`.
    One that ends at an exit also gives `states`, which the next takes as `earlier_states`.
    """

    def __init__(self, files: Files, name: str, pieces: Pieces, depths: Sequence[int] = ()) -> None:
        self._graphs = [files[each] for each in graph_names(name, depths)]
        self._pieces, self.depths, self._threads = pieces, depths, 1

    @cached_property
    def _sessions(self) -> list[tuple[Any, list[str]]]:
        sessions = [session_of(graph, self._threads) for graph in self._graphs]
        return [(each, [given.name for given in each.get_inputs()]) for each in sessions]

    def __call__(self, fragments: Fragments) -> Logits:
        return self.up_to(fragments, None)[0]

    def up_to(
        self, fragments: Fragments, depth: int | None, states: States | None = None
    ) -> tuple[Logits, States | None]:
        first = 0 if states is None else self.depths.index(states.depth) + 1
        end = None if depth is None else self.depths.index(depth) + 1

        def run(given: Inputs, earlier: Padded | None) -> tuple[Logits, Padded | None]:
            for session, names in self._sessions[first:end]:
                inputs = {**given, EARLIER_STATES: earlier}
                logits, *later = session.run(None, {name: inputs[name] for name in names})
                earlier = later[0] if later else None
            return logits, earlier

        batches = self._pieces.batches(fragments.encodings, *_BATCH)
        return through_layers(batches, run, depth, states)

    def use_threads(self, count: int) -> int:
        """Here the kernels share the work, so that a few texts gain as much as many do."""
        self._threads = count
        vars(self).pop("_sessions", None)
        return 1
