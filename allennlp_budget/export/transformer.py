"""A transformer's files, in the fastest form that agrees with the archive."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import onnx
from more_itertools import chunked

from allennlp_budget.components.models.exits import layer_count
from allennlp_budget.core.parts import within_window
from allennlp_budget.core.pieces import Inputs, Pieces
from allennlp_budget.errors import InputError
from allennlp_budget.export.check import probes
from allennlp_budget.export.int8 import Ranges, Rounding, ranges_of, rounded
from allennlp_budget.export.quantizing import FLOAT, INT8, INT8_TABLE
from allennlp_budget.export.segments import repeats_work, segments_of
from allennlp_budget.export.tracing import Traced, traced_graph
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.folder import Files
from allennlp_budget.schema.export_format import graph_names
from allennlp_budget.schema.records import Record

_REAL_PIECES = 8000
_FORMS: list[tuple[str, Rounding | None]] = [
    *((INT8, each) for each in Rounding if each is not Rounding.TABLES),
    (INT8_TABLE, Rounding.TABLES),
    (FLOAT, None),
]

Check = Callable[[Files, Sequence[int], bool], None]
"""Takes the graphs, their depths and whether they are float. Raises `InputError` if they fail."""


@dataclass
class TransformerGraphs:
    model: Traced
    pieces: Pieces
    """Those that the export keeps."""
    name: str
    source: Engine
    valid: Sequence[Record]
    wants_exits: bool
    say: Callable[[str], None]

    def best(self, precision: str | None, check: Check) -> tuple[Files, Sequence[int], str]:
        """The files, their depths and their precision. Without one given, any will do."""
        depths = self._depths()
        check(self._files(self._graph, depths), depths, True)
        failure = None
        for own, rounding in (each for each in _FORMS if precision in (None, each[0])):
            ranges = self._ranges if own == INT8 else {}
            files = self._files(
                rounded(self._graph, rounding, ranges) if rounding else self._graph, depths
            )
            try:
                if rounding:
                    check(files, depths, False)
            except InputError as error:
                failure = error
                continue
            if failure:
                how = f", with {rounding.value}" if rounding and own == INT8 else ""
                self.say(f"Precision {own}{how}: anything faster strays too far from the archive")
            return files, depths, own
        assert failure is not None
        raise failure

    @cached_property
    def _graph(self) -> onnx.ModelProto:
        return traced_graph(self.model, self.pieces, self.wants_exits)

    def _depths(self) -> list[int]:
        if not self.wants_exits:
            return []
        exits = self.model.exits.depths.array.tolist()
        if not exits or repeats_work(segments_of(self._graph, exits)):
            self.say("This transformer has no exits, so auto runs all its layers or none")
            return []
        return [*exits, layer_count(self.model)]

    def _files(self, graph: onnx.ModelProto, depths: Sequence[int]) -> Files:
        graphs = (each.SerializeToString() for each in segments_of(graph, depths[:-1]))
        return dict(zip(graph_names(self.name, depths), graphs, strict=True))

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
