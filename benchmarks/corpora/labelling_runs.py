"""`allennlp-budget label` as a whole process: what it costs us, and runs with real labellers."""

import json
import random
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from benchmarks.corpora.calls import all_examples
from benchmarks.harness.data import Example, texts_of, write
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.timing import COMMAND, process_cost

_DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_LOOK_UP = """\
import json, pathlib
rows = map(json.loads, pathlib.Path(__file__).with_name("texts.jsonl").open())
LABELS = {hash(row["text"]): row["label"] for row in rows}
def label(texts):
    return [LABELS[hash(text)] for text in texts]
"""


def cost(run: Run) -> Rows:
    """The labeller looks its answers up, and so takes no time. The short rows are Snips's."""
    queries = all_examples(run, "snips")
    corpora = {
        "50,000 reviews": all_examples(run, run.data),
        **{f"{count:,} short rows": _varied(queries, count) for count in (100_000, 1_000_000)},
    }
    rows = Rows()
    for name, given in corpora.items():
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write(folder / "texts.jsonl", given)
            (folder / "look_up.py").write_text(_LOOK_UP, encoding="utf-8")
            rows[name] = _labelled(folder, 5, "--function", f"{folder}/look_up.py:label")
    return rows


def real_labellers(run: Run) -> Rows:
    """Each labeller then answers for every text, which shows how many labels were wrong."""
    sentences = all_examples(run, run.data)
    jobs = {
        "DistilBERT, 4,000 sentences, max error 10": (
            sentences[:4000],
            10,
            "--classifier",
            _DISTILBERT,
        )
    }
    if run.flags.endpoint:
        jobs[f"{Path(run.flags.model).name}, 600 sentences, max error 15"] = (
            *(sentences[:600], 15, "--endpoint", run.flags.endpoint, "--model", run.flags.model),
            *("--labels", "positive", "negative", "--concurrency", 2),
            *("--instructions", "Is this sentence of a film review positive or negative?"),
        )  # type: ignore[assignment]
    rows = Rows()
    for name, (given, percent, *flags) in jobs.items():
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            lines = (json.dumps({"text": text}) + "\n" for text in texts_of(given))
            (folder / "texts.jsonl").write_text("".join(lines), encoding="utf-8")
            rows[name] = _labelled(folder, percent, *flags)
            ours = _labels_in(folder)
            _labelled(folder, 0, *flags)
            rows[name]["error"] = fmean(map(str.__ne__, ours, _labels_in(folder)))
    return rows


def _labelled(folder: Path, percent: float, *flags: object) -> dict[str, float]:
    places = folder / "texts.jsonl", "-o", folder / "out"
    spent = process_cost(*COMMAND, "label", *places, "--max-error", percent, *flags)
    summary = json.loads((folder / "out" / "summary.json").read_bytes())
    return {
        "called": summary["calls"] / summary["rows"],
        "unanswered": summary["unanswered"],
        "bound": summary["bound"] / 100,
        "seconds": spent.seconds,
        "peak_mb": spent.peak_mb,
    }


def _labels_in(folder: Path) -> list[str]:
    with (folder / "out" / "labels.jsonl").open("rb") as file:
        return [json.loads(line)["label"] for line in file]


def _varied(given: list[Example], count: int) -> Iterable[Example]:
    """Each row has two words of other rows added, so that nearly all are distinct."""
    draw = random.Random(0)
    words = [word for each in given for word in each.text.split()]
    for each in draw.choices(given, k=count):
        yield Example(" ".join([each.text, *draw.choices(words, k=2)]), each.label)
