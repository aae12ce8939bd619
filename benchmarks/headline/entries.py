"""The contenders on one data set, each made unless its file is there."""

import json
import os
import random
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from allennlp_budget.components.archive import model_in
from allennlp_budget.components.readers.corpora import SstTreesReader
from allennlp_budget.components.readers.fields import record_in
from allennlp_budget.components.readers.labelled_texts import read_records
from allennlp_budget.data.benchmark_sets import DATA_VARIABLE
from allennlp_budget.export.run import ExportOptions, export
from allennlp_budget.schema.records import Record
from benchmarks.headline.contender import Contender
from benchmarks.headline.peers import Trainings, write_fasttext, write_tfidf
from benchmarks.words.run import Job

MAX_DROPS = 0.15, 0.5, 1
BUDGETS = 1, 0.5, 0.3, 0.2, 0.1
SMALL_BYTES = 500_000
SMALL_VOCABULARY = 6000
_HERE = Path(__file__).parent

STOCK, STOCK_OUR_WORDS = "Stock AllenNLP", "Stock AllenNLP, our tokenizer"
TFIDF, FASTTEXT, LINEAR = "TF-IDF", "fastText", "Linear stage alone"


@dataclass(frozen=True)
class Entries:
    folder: Path
    job: Job
    """The word benchmark's training, whose archive is used here too."""
    budget: float

    @cached_property
    def stamp(self) -> str:
        return code_stamp(_HERE)

    def records(self, part: str) -> list[Record]:
        return list(read_records(f"{self.job.data}:{part}"))

    def contenders(self) -> dict[str, Contender]:
        archive, budget = str(self.job.trained()), self.budget
        usual = self._export(self.job, ExportOptions())
        precision = json.loads(Path(usual, "manifest.json").read_bytes())["about"]["precision"]
        *autos, linear = (
            self._export(self.job, ExportOptions(precision=precision, max_drop=drop))
            for drop in (*MAX_DROPS, 100)
        )
        others = ["float"] if precision == "int8" else ["float", "int8"]
        forced = {p: self._export(self.job, ExportOptions(precision=p)) for p in others}
        rows = {
            STOCK: Contender("stock_spacy", archive),
            STOCK_OUR_WORDS: Contender("stock", archive),
            TFIDF: self._peer("tfidf", ".pickle", write_tfidf),
            FASTTEXT: self._peer("fasttext", ".bin", write_fasttext),
            **{f"Archive, budget {b}": Contender("ours", archive, b) for b in (1, budget)},
            **{
                f"Forced {p}, budget {budget}": Contender("ours", f, budget)
                for p, f in forced.items()
            },
            **{f"Export, budget {b}": Contender("ours", usual, b) for b in BUDGETS},
            LINEAR: Contender("ours", linear, "auto"),
            **{
                f"Auto, max drop {d}": Contender("ours", f, "auto")
                for d, f in zip(MAX_DROPS, autos, strict=True)
            },
        }
        if self.job.data == "ag_news":
            small = replace(self.job, classifier="lstm", recipe="small")
            wishes = ExportOptions(vocab_size=SMALL_VOCABULARY, precision="int8")
            rows["Small export"] = Contender("ours", self._export(small, wishes), 1)
            rows["fastText, quantised"] = self._peer(
                "fasttext", ".ftz", write_fasttext, SMALL_BYTES
            )
        return rows

    @cached_property
    def valid(self) -> list[Record]:
        return self.records("validation")

    @cached_property
    def _trainings(self) -> Trainings:
        return trainings_of(self.job.data)

    def _export(self, job: Job, wishes: ExportOptions) -> str:
        given = (f"{key}={value}" for key, value in vars(wishes).items() if value is not None)
        path = self.folder / "-".join([job.name, self.stamp, *given])
        if not path.exists():
            export(model_in(job.trained()), path, wishes, self.valid, print)
        return str(path)

    def _peer(self, kind: str, suffix: str, write: Callable[..., None], *more: int) -> Contender:
        path = peer_path(self.folder, self.job.data, kind + suffix)
        if not path.exists():
            write(path, self._trainings, self.valid, *more)
        return Contender(kind, str(path))


def code_stamp(benchmark: Path) -> str:
    """A rerun must not show the figures of other code."""
    package = _HERE.parents[1] / "allennlp_budget"
    roles = "schema", "core", "inference", "export"
    files = [file for role in roles for file in (package / role).glob("*.py")]
    return _stamp(files + [each for each in benchmark.glob("*.py") if each.stem != "report"])


def peer_path(folder: Path, data: str, name: str) -> Path:
    return folder / f"{data}-{_stamp([_HERE / 'peers.py', _HERE / 'contender.py'])}-{name}"


def trainings_of(data: str) -> Trainings:
    trainings = [list(read_records(f"{data}:train"))]
    if data == "sst":
        phrases = SstTreesReader(subtrees=True).read("sst:train")
        trainings.append([record for each in phrases if (record := record_in(each))])
    return [random.Random(0).sample(each, len(each)) for each in trainings]


def _stamp(files: list[Path]) -> str:
    source = b"".join(file.read_bytes() for file in sorted(files))
    return f"{zlib.crc32(source, DATA_VARIABLE in os.environ):08x}"
