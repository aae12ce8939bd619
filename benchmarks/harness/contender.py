"""A stored model as a function from texts to labels.

Each kind imports only what it needs, so that a fresh process's time and memory are its own.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

Classify = Callable[[list[str]], Sequence[Any]]

_WORD = re.compile(r"\w+|[^\w\s]")


class Contender(NamedTuple):
    kind: Literal["ours", "tfidf", "fasttext", "fasttext_on_split_lines"]
    path: Path
    budget: Any = None
    selector: str | None = None
    max_drop: float | None = None

    def open(self, threads: int = 1) -> Classify:
        if self.kind == "ours":
            from allennlp_budget import load

            predict = load(self.path, threads).predict
            settings = {key: getattr(self, key) for key in ("budget", "selector", "max_drop")}
            if given := {key: value for key, value in settings.items() if value is not None}:
                predict = partial(predict, **given)
            return lambda texts: [each.label for each in predict(texts)]
        if self.kind == "tfidf":
            import pickle

            pipeline = pickle.loads(self.path.read_bytes())
            return lambda texts: pipeline.predict(texts).tolist()
        import fasttext

        return fasttext_labels(fasttext.load_model(str(self.path)), self.kind == "fasttext")

    def inputs(self, texts: list[str]) -> list[str]:
        """Give the texts as it takes them. This step is not timed."""
        return list(map(fasttext_line, texts)) if self.kind == "fasttext_on_split_lines" else texts


def fasttext_line(text: str) -> str:
    return " ".join(_WORD.findall(text.lower().replace("<br />", " ")))


def fasttext_labels(model: Any, splits: bool = True) -> Classify:
    return lambda texts: [
        labels[0].removeprefix("__label__")
        for labels in model.predict(list(map(fasttext_line, texts)) if splits else texts)[0]
    ]
