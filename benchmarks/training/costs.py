"""From a file of labelled texts to a folder that loads, with no flags."""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from allennlp_budget import load
from allennlp_budget.evaluation.baseline import texts_in, tfidf_model
from allennlp_budget.evaluation.plain_linear import linear_answers
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks import task_over
from benchmarks.harness.data import Example, examples, file_of, texts_of
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy
from benchmarks.harness.timing import COMMAND, process_cost
from benchmarks.labels.peers import f1_scores

_LOAD = "import sys, allennlp_budget; allennlp_budget.load(sys.argv[1]).predict(['A text.'])"


def costs(run: Run) -> Rows:
    data = file_of(run.cache, run.data, "train")
    rows = {
        "Word-and-character SVM": _svm(run),
        "train --linear": trained(run, data, "--linear"),
        "train": trained(run, data),
    }
    if run.flags.earlier:
        rows["The last release's train and export"] = _earlier(run, data)
    return rows


def trained(run: Run, data: Path, *flags: str) -> dict[str, float]:
    """Give what one `allennlp-budget train` costs, and what its model scores."""
    with TemporaryDirectory() as temporary:
        folder = Path(temporary, "run")
        cost = process_cost(*COMMAND, "train", data, *flags, "--seed", run.seed, "-o", folder)
        start = process_cost(sys.executable, "-c", _LOAD, folder)
        figures = {"cpu_seconds": cost.cpu_seconds, "peak_mb": cost.peak_mb}
        return figures | {"start_seconds": start.cpu_seconds} | _score(folder, run.held_out())


def _earlier(run: Run, data: Path) -> dict[str, float]:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary, "run")
        export = Path(temporary, "export")
        commands = [
            ("train", data, "--seed", run.seed, "-o", folder),
            ("export", folder, "--valid", folder / "valid.jsonl", "-o", export),
        ]
        spent = [process_cost(*COMMAND, *each, checkout=run.flags.earlier) for each in commands]
        return {"cpu_seconds": sum(e.cpu_seconds for e in spent)} | _score(export, run.held_out())


def _score(model: Path, held_out: list[Example]) -> dict[str, float]:
    answers = load(model).predict(texts_of(held_out), spans=False)
    if isinstance(held_out[0].label, list):
        return {"accuracy": f1_scores([each.labels for each in answers], held_out)["micro_f1"]}
    return {"accuracy": accuracy([each.label for each in answers], held_out)}


def _svm(run: Run) -> dict[str, float]:
    """Only its fit is timed, and it learns from the tenth that `train` holds out, too."""
    train = _records(examples(run.cache, run.data, "train"))
    held_out = _records(run.held_out())
    task = task_over("multilabel" if isinstance(train[0].label, tuple) else "classification", train)
    start = time.process_time()
    model = tfidf_model(task, train, with_characters=True)
    seconds = time.process_time() - start
    truths = task.codes([each.label for each in held_out])
    answers = linear_answers(task, model, texts_in(held_out), truths)
    return {"cpu_seconds": seconds, "accuracy": 100 * float(task.measure(answers, truths).mean())}


def _records(given: list[Example]) -> list[Record]:
    return [
        Record((text,), tuple(label) if isinstance(label, list) else label) for text, label in given
    ]
