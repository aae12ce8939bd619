"""The graphs of each network that an export holds. Each is checked as it is added."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.components.models.word_model import WordModel
from allennlp_budget.core.parts import Joined
from allennlp_budget.core.pieces import Pieces
from allennlp_budget.export.check import Agreement
from allennlp_budget.export.pruning import Pruned
from allennlp_budget.export.quantizing import FLOAT, INT8_TABLE, best_precision, word_graphs
from allennlp_budget.export.tracing import Traced
from allennlp_budget.export.transformer import TransformerGraphs
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.folder import Files
from allennlp_budget.schema.export_format import ENCODER_GRAPH, GRAPH, SMALL_GRAPH, SMALL_UNPADDED
from allennlp_budget.schema.records import Record

_SMALL = SMALL_GRAPH, SMALL_UNPADDED


class Parts:
    def __init__(
        self,
        kept: Pruned,
        valid: Sequence[Record],
        vocab_size: int | None,
        precision: str | None,
        wants_auto: bool,
        say: Callable[[str], None],
    ) -> None:
        self._kept, self._valid, self._vocab_size = kept, valid, vocab_size
        self._asked, self._wants_auto, self._say = precision, wants_auto, say
        self.files = Files()
        self.depths: Sequence[int] = ()
        self.precision = FLOAT
        """Of the model's own network."""
        self.is_float = True
        self._is_small_rounded = False

    @property
    def is_rounded(self) -> bool:
        """Whether any graph answers otherwise than the archive does."""
        return not self.is_float or self._is_small_rounded

    def add(self, model: BudgetedModel) -> None:
        if isinstance(model, PieceModel):
            assert self._kept.dials.pieces is not None
            self.precision = self._add_transformer(model, self._kept.dials.pieces, GRAPH, {})
            if self._wants_auto and (student := model.taught_student()):
                self._add_small(student)
            return
        assert isinstance(model, WordModel)
        source, kept = self._kept.source, self._kept
        light = replace(source, network=source.network.light())
        self._agreement = Agreement(light, self._valid, self._vocab_size)
        self.files = word_graphs(model, kept.rows, FLOAT)
        self.check(self.engine())
        exact = self.files
        if self._asked or self._valid:
            self.precision = self._asked or best_precision(model, kept, self._valid, self._say)
        if self.precision != FLOAT:
            self.files = word_graphs(model, kept.rows, self.precision)
        if source.network.encoder and model.frozen_encoder:
            self._add_transformer(
                model.frozen_encoder, source.network.encoder.pieces, ENCODER_GRAPH, exact
            )
        self.is_float &= self.precision == FLOAT

    def drop_small(self) -> None:
        self.files = {name: data for name, data in self.files.items() if name not in _SMALL}

    def engine(self) -> Engine:
        return self._kept.engine(self.files, self.depths)

    def check(self, export: Engine) -> None:
        self._agreement.check(export, self.is_float)

    def _add_transformer(self, model: Traced, pieces: Pieces, name: str, exact: Files) -> str:
        """`exact` has the other graphs in float."""
        source = self._kept.source
        self._agreement = Agreement(source, self._valid, self._vocab_size)

        def check(files: Files, depths: Sequence[int], is_float: bool) -> None:
            others = exact if is_float else self.files
            self._agreement.check(self._kept.engine(others | files, depths), is_float)

        graphs = TransformerGraphs(
            model, pieces, name, source, self._valid, self._wants_auto, self._say
        )
        files, self.depths, precision = graphs.best(self._asked, check)
        self.files |= files
        self.is_float = precision == FLOAT
        return precision

    def _add_small(self, student: WordModel) -> None:
        """Rounding its layers too would save little beside the transformer's files."""
        is_float = self._asked == FLOAT
        self._is_small_rounded = not is_float
        self.files |= word_graphs(
            student, self._kept.rows, FLOAT if is_float else INT8_TABLE, _SMALL
        )
        source, export = _small_alone(self._kept.source), _small_alone(self.engine())
        Agreement(source, self._valid, None).check(export, is_float)


def _small_alone(engine: Engine) -> Engine:
    assert engine.network.small is not None
    dials = replace(engine.dials, pieces=None, vocab_size=None)
    return replace(engine, dials=dials, network=Joined(engine.network.small))
