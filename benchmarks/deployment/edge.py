"""The bytes that a client saves by selecting words itself."""

import gzip
import json
import subprocess
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from allennlp_budget import Prediction, load, load_word_list
from benchmarks.harness.data import texts_of
from benchmarks.harness.default import default_folder
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy
from benchmarks.harness.timing import COMMAND


def edge(run: Run) -> Rows:
    export, held_out = default_folder(run), run.held_out()
    model, texts, rows = load(export), texts_of(held_out), {}
    with TemporaryDirectory() as folder:
        path = Path(folder, "words.txt")
        subprocess.run([*COMMAND, "words", export, "-o", path], check=True, capture_output=True)
        words, sizes = load_word_list(path), _sizes([path.read_bytes()])
    for budget in 1, 0.5, 0.2, 0.1:
        fragments = words.fragments(texts, budget)
        sent = model.predict(fragments, 1, spans=False)
        wanted = model.predict(texts, budget, selector="words", spans=False)
        lines = ({"text": each, "budget": 1} for each in fragments)
        rows[f"A request at budget {budget}"] = {
            "accuracy": accuracy([each.label for each in sent], held_out),
            **_sizes([json.dumps(each, ensure_ascii=False).encode() for each in lines]),
            "same_answer": sum(map(_are_same, sent, wanted)),
        }
    return rows | {"The word list": sizes}


def _are_same(one: Prediction, other: Prediction) -> bool:
    """The last digit of a float depends on how a batch is padded."""
    first, second = one.probs or {}, other.probs or {}
    return max(abs(first[name] - second[name]) for name in first) < 1e-5


def _sizes(bodies: list[bytes]) -> dict[str, float]:
    packed = map(gzip.compress, bodies)
    return {"bytes": fmean(map(len, bodies)), "gzip_bytes": fmean(map(len, packed))}
