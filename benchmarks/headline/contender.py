"""A stored model as a function from texts to labels. Each kind imports only what it needs.

Run as a program, it is the fresh process in which start-up time and memory are measured.
"""

import json
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Classify = Callable[[list[str]], Sequence[Any]]

_WORD = re.compile(r"\w+|[^\w\s]")


@dataclass(frozen=True)
class Contender:
    kind: str
    """ "ours", "stock", "stock_spacy", "tfidf" or "fasttext"."""
    path: str
    budget: Any = None

    @property
    def is_slow(self) -> bool:
        return self.kind.startswith("stock") or (self.path.endswith(".gz") and self.budget == 1)

    @property
    def size(self) -> int:
        path = Path(self.path)
        return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))

    def open(self) -> Classify:
        if self.kind == "ours":
            from allennlp_budget import load

            model = load(self.path, threads=1)
            return lambda texts: [
                each.label for each in model.predict(texts, self.budget, spans=False)
            ]
        if self.kind == "tfidf":
            import pickle

            pipeline = pickle.loads(Path(self.path).read_bytes())
            return lambda texts: pipeline.predict(texts).tolist()
        if self.kind == "fasttext":
            import fasttext

            return fasttext_labels(fasttext.load_model(self.path))
        return _stock(Path(self.path), with_spacy=self.kind == "stock_spacy")


def fasttext_line(text: str) -> str:
    return " ".join(_WORD.findall(text.lower().replace("<br />", " ")))


def fasttext_labels(model: Any) -> Classify:
    return lambda texts: [
        labels[0].removeprefix("__label__")
        for labels in model.predict(list(map(fasttext_line, texts)))[0]
    ]


def _stock(path: Path, with_spacy: bool) -> Classify:
    from allennlp_budget.quiet import import_plugin

    import_plugin()
    from allennlp.data.tokenizers import SpacyTokenizer

    from allennlp_budget.components.archive import model_in
    from allennlp_budget.components.models.bcn import BudgetedBcn
    from benchmarks.stock import stock_predictor
    from benchmarks.timing import sorted_by_length

    model = model_in(path)
    assert isinstance(model, BudgetedBcn)
    tokenizer = SpacyTokenizer("blank:en", pos_tags=False) if with_spacy else None
    classify = sorted_by_length(stock_predictor(model, tokenizer), 32)
    return lambda texts: [each["label"] for each in classify([{"sentence": t} for t in texts])]


if __name__ == "__main__":
    run, given = Contender(*json.loads(sys.argv[1])).open(), json.load(sys.stdin)
    print(run(given[:1])[0], flush=True)
    run(given)
    # Not getrusage, which would count the parent's peak.
    print(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
