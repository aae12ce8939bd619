"""Each table's texts and contenders. An export is made unless its folder is there."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from allennlp_budget import load
from allennlp_budget.components.archive import model_in
from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.components.readers.labelled_texts import read_records
from allennlp_budget.core.cutting import Cutting
from allennlp_budget.export.run import ExportOptions, export
from allennlp_budget.schema.records import Record
from benchmarks.headline.contender import Classify, Contender
from benchmarks.headline.entries import TFIDF, code_stamp, peer_path, trainings_of
from benchmarks.headline.peers import write_tfidf
from benchmarks.pieces.peers import plain_int8, stock
from benchmarks.pieces.plan import Archives

STOCK, PLAIN = "Stock, whole texts", "Plain int8, whole texts"
TABLES = {
    "imdb": "IMDB",
    "long": "IMDB's long reviews",
    "ag_news": "AG News",
    "sst": "SST-2",
    "own": "DistilBERT on IMDB",
}
# How many texts each table scores, and how many of them it times.
_SIZES = {"imdb": (2000, 128), "long": (1000, 0), "own": (1000, 64)}
_SHORT_SIZES = 10_000, 1024
_VALIDATION_REVIEWS = 1000
_LOAD = cache(load)

Rows = dict[str, Callable[[], Classify]]


@cache
def _model(archive: Path) -> PieceModel:
    model = model_in(archive)
    assert isinstance(model, PieceModel)
    return model


@cache
def _shuffled(path: str) -> list[Record]:
    records = list(read_records(path))
    return random.Random(0).sample(records, len(records))


@dataclass(frozen=True)
class Entries:
    folder: Path
    archives: Archives
    table: str
    part: str

    @property
    def data(self) -> str:
        return self.table if self.table in ("ag_news", "sst") else "imdb"

    @property
    def timed(self) -> int:
        return _SIZES.get(self.table, _SHORT_SIZES)[1]

    @property
    def stamp(self) -> str:
        return code_stamp(Path(__file__).parent)

    def records(self) -> list[Record]:
        records = _shuffled(f"{self.data}:{self.part}")
        if self.table == "long":
            pieces = _model(self.archives.ours("imdb")).pieces
            records = [r for r in records if len(pieces.encode([r["text"]])[0]) > pieces.window]
        return records[: _SIZES.get(self.table, _SHORT_SIZES)[0]]

    def rows(self) -> Rows:
        if self.table == "own":
            return self._own()
        ours, plain = self.archives.ours(self.data), self.archives.plain(self.data)
        if self.table == "long":
            return {
                f"{title}, {name} words": self._ours(archive, 1, selector=selector)
                for title, archive in (("Whole-text model", plain), ("Ours", ours))
                for name, selector in (("first", "first"), ("best", "words"))
            }
        budgets = (1, 0.3, 0.2, 0.15, 0.1) if self.data == "imdb" else (1, 0.5)
        drops = (0.5,) if self.data == "imdb" else (0.5, 1, 1.5, 2)
        return {
            **self._peers(plain),
            TFIDF: self._tfidf,
            **{f"Export, budget {b}": self._ours(ours, b) for b in budgets},
            **{f"Auto, max drop {d}": self._ours(ours, "auto", max_drop=d) for d in drops},
        }

    def _own(self) -> Rows:
        labelled, unlabelled = map(self.archives.ours, ("labelled", "unlabelled"))
        ways: dict[str, Callable[[float], Callable[[], Classify]]] = {
            "Sentences": partial(self._ours, labelled, unit="sentence"),
            "Sentences, no labels": partial(self._ours, unlabelled, unit="sentence"),
            "Words": partial(self._ours, labelled),
            "First words": partial(self._ours, labelled, selector="first"),
        }
        cut = {f"{name}, {b}": way(b) for b in (0.5, 0.3, 0.2, 0.1) for name, way in ways.items()}
        return {**self._peers(labelled), "Sentences, 1": ways["Sentences"](1), **cut}

    def _peers(self, archive: Path) -> Rows:
        """Each has the batch size, of 1, 8 and 32, at which it was fastest on validation texts."""
        sizes = (1, 1) if self.data == "imdb" else (32, 8)
        graph = self.folder / f"{archive.name}.int8.onnx"
        return {
            STOCK: lambda: stock(_model(archive), sizes[0]),
            PLAIN: lambda: plain_int8(_model(archive), graph, sizes[1]),
        }

    def _ours(
        self,
        archive: Path,
        budget: Any,
        selector: str | None = None,
        unit: str = "word",
        max_drop: float | None = None,
    ) -> Callable[[], Classify]:
        def opened() -> Classify:
            path = self.folder / f"{archive.name}-{self.stamp}-{unit}-{max_drop}"
            if not path.exists():
                valid = _shuffled(f"{self.data}:validation") if max_drop else []
                valid = valid[:_VALIDATION_REVIEWS] if self.data == "imdb" else valid
                source = model_in(archive)
                source.cutting = Cutting(unit=unit)
                export(source, path, ExportOptions(max_drop=max_drop), valid, print)
            predict = partial(_LOAD(path, 1).predict, budget=budget, selector=selector, spans=False)
            return lambda texts: [each.label for each in predict(texts)]

        return opened

    def _tfidf(self) -> Classify:
        path = peer_path(self.folder, self.data, "tfidf.pickle")
        if not path.exists():
            write_tfidf(path, trainings_of(self.data), _shuffled(f"{self.data}:validation"))
        return Contender("tfidf", str(path)).open()
