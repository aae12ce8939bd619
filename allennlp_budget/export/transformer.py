"""A transformer's files, in the fastest form that agrees with the archive."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import onnx
from more_itertools import chunked

from allennlp_budget.core.parts import within_window
from allennlp_budget.core.pieces import Inputs, Pieces
from allennlp_budget.errors import InputError
from allennlp_budget.export.check import probes
from allennlp_budget.export.converted import FLOAT, INT8, INT8_TABLE, Say
from allennlp_budget.export.int8 import Ranges, Rounding, ranges_of, rounded
from allennlp_budget.export.tracing import Traced, traced_graph
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.folder import Files
from allennlp_budget.schema.export_format import TRANSFORMER_GRAPH
from allennlp_budget.schema.records import Record

_REAL_PIECES = 8000
_FORMS: list[tuple[str, Rounding | None]] = [
    *((INT8, each) for each in Rounding if each is not Rounding.TABLES),
    (INT8_TABLE, Rounding.TABLES),
    (FLOAT, None),
]

Check = Callable[[Files, bool], None]
"""Takes the graph's file and whether it is float. Raises `InputError` if it fails."""


@dataclass
class TransformerGraphs:
    model: Traced
    pieces: Pieces
    """Those that the export keeps."""
    source: Engine
    valid: Sequence[Record]
    say: Say

    def best(self, precision: str | None, check: Check) -> tuple[Files, str]:
        """Give the file and its precision. Without one given, any will do."""
        exact = {TRANSFORMER_GRAPH: self._graph.SerializeToString()}
        check(exact, True)
        failure = None
        for name, rounding in (form for form in _FORMS if precision in (None, form[0])):
            files = exact
            if rounding:
                graph = rounded(self._graph, rounding, self._ranges if name == INT8 else {})
                files = {TRANSFORMER_GRAPH: graph.SerializeToString()}
                try:
                    check(files, False)
                except InputError as error:
                    failure = error
                    continue
            if failure:
                how = f", with {rounding.value}" if rounding and name == INT8 else ""
                self.say(f"Precision {name}{how}: anything faster strays too far from the archive")
            return files, name
        assert failure is not None
        raise failure

    @cached_property
    def _graph(self) -> onnx.ModelProto:
        return traced_graph(self.model, self.pieces)

    @cached_property
    def _ranges(self) -> Ranges:
        """From other texts than the check reads, so that it can see a range that is too narrow."""
        examples, left = list(self._inputs(probes(self.source, (), seed=1))), _REAL_PIECES
        for records in chunked(reversed(self.valid), 16):
            own = list(self._inputs(records))
            examples += own
            if (left := left - sum(each["mask"].size for each in own)) <= 0:
                break
        return ranges_of(self._graph, examples)

    def _inputs(self, records: Sequence[Record]) -> Iterator[Inputs]:
        batch, dials = self.source.read(records), self.source.dials
        for budget in 0.3, 1:
            fragments = batch.cut(within_window(dials.fragmenter(budget=budget), self.pieces))
            yield from (each for _, each in self.pieces.batches(fragments.encodings, 512, 0))
