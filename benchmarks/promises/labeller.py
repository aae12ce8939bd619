"""Replacing a costly labeller: here a fine-tuned MiniLM, on texts that it was not trained on."""

import json
import random
from pathlib import Path
from statistics import fmean

from allennlp_budget import InputError, load
from benchmarks.harness.data import examples, texts_of
from benchmarks.harness.models import trained_by_default
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.transformers.plan import minilm

_NEW, _VALID = 1500, 1500


def labeller(run: Run) -> Rows:
    """The log's first rows are kept as new texts, the next certify, and the rest train."""
    archive = minilm(run, run.data)
    log = run.cache.file("data", f"{run.data}-log.jsonl", lambda to: _write_log(run, to), [archive])
    lines = log.read_bytes().splitlines(keepends=True)

    def part(name: str, own: list[bytes]) -> Path:
        name = f"{run.data}-log-{name}.jsonl"
        return run.cache.file("data", name, lambda to: to.write_bytes(b"".join(own)), [log])

    train, valid = part("train", lines[_NEW + _VALID :]), part("valid", lines[_NEW : _NEW + _VALID])
    model = load(
        trained_by_default(run.cache, f"{run.data}-log", run.seed, train, "--valid", valid)
    )
    new, rows = list(map(json.loads, lines[:_NEW])), Rows()
    for percent in 1, 2, 5:
        try:
            answers = model.predict([each["text"] for each in new], max_error=percent, spans=False)
        except InputError as refusal:
            print(refusal)
            rows[f"Max error {percent}"] = {"saved": 0}
            continue
        differs = [a.label != e["label"] for a, e in zip(answers, new, strict=True) if a.label]
        rows[f"Max error {percent}"] = {"saved": len(differs) / len(new), "error": fmean(differs)}
    return rows


def _write_log(run: Run, path: Path) -> None:
    parts = (examples(run.cache, run.data, part) for part in ("test", "validation"))
    texts = [text for each in parts for text in texts_of(each)]
    random.Random(0).shuffle(texts)
    answers = zip(texts, load(minilm(run, run.data), 1).predict(texts, spans=False), strict=True)
    rows = ({"text": text, "label": own.label, "probs": own.probs} for text, own in answers)
    path.write_text("".join(json.dumps(each) + "\n" for each in rows), encoding="utf-8")
