"""A stored model as a function from texts to labels.

Each kind imports only what it needs, so that a fresh process's time and memory are its own.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

Classify = Callable[[list[str]], Sequence[Any]]

_WORD = re.compile(r"\w+|[^\w\s]")


class Contender(NamedTuple):
    kind: Literal["ours", "stock", "stock_spacy", "tfidf", "fasttext"]
    path: Path
    budget: Any = None
    selector: str | None = None
    max_drop: float | None = None

    def open(self, threads: int = 1) -> Classify:
        if self.kind == "ours":
            from allennlp_budget import load

            predict, (budget, selector, drop) = load(self.path, threads).predict, self[2:]
            return lambda texts: [
                each.label
                for each in predict(texts, budget, selector=selector, max_drop=drop, spans=False)
            ]
        if self.kind == "tfidf":
            import pickle

            pipeline = pickle.loads(self.path.read_bytes())
            return lambda texts: pipeline.predict(texts).tolist()
        if self.kind == "fasttext":
            import fasttext

            return fasttext_labels(fasttext.load_model(str(self.path)))
        return _stock(self.path, with_spacy=self.kind == "stock_spacy")


def fasttext_line(text: str) -> str:
    return " ".join(_WORD.findall(text.lower().replace("<br />", " ")))


def fasttext_labels(model: Any) -> Classify:
    return lambda texts: [
        labels[0].removeprefix("__label__")
        for labels in model.predict(list(map(fasttext_line, texts)))[0]
    ]


def _stock(path: Path, with_spacy: bool) -> Classify:
    from benchmarks.harness.archives import opened

    model: Any = opened(path).model  # First, since it imports allennlp-models with no download.
    from allennlp.data.tokenizers import SpacyTokenizer

    from benchmarks.stock import in_sorted_batches, stock_predictor

    tokenizer = SpacyTokenizer("blank:en", pos_tags=False) if with_spacy else None
    return in_sorted_batches(stock_predictor(model, tokenizer), 32)
