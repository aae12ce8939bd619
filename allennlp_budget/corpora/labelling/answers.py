"""The labeller's answers, each on disk as it comes, so that none is paid for twice."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from allennlp_budget.atomic import locked
from allennlp_budget.corpora.labelling.labellers import Answer
from allennlp_budget.data.unpacking import is_hidden
from allennlp_budget.errors import InputError
from allennlp_budget.schema.rows import Row

ANSWERS = "answers.jsonl"
MODEL_LABELLED = "model-labelled"


def key_of(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()


class AnswerLog:
    """Answers by their texts' keys. A line `{"run": ...}` stands before those of each run."""

    def __init__(self, file: IO[bytes] | None = None) -> None:
        self._file = file
        self.answers: dict[str, Answer] = {}
        self.earlier: set[str] = set()
        """The keys that were answered before this run's settings were first used."""

    def add(self, key: str, answer: Answer) -> None:
        self.answers[key] = answer
        self._write({"key": key, "label": answer})

    def sync(self) -> None:
        """Let the answers outlast a power cut too."""
        if self._file is not None:
            os.fsync(self._file.fileno())

    def _write(self, line: Row) -> None:
        if self._file is not None:
            self._file.write(json.dumps(line).encode() + b"\n")
            self._file.flush()


@contextmanager
def answer_log(folder: Path | None, run: Row) -> Iterator[AnswerLog]:
    """Hold a folder for a run, which names its `labeller`, its `corpus` and its other settings.

    A run with the last one's settings makes the same calls in the same order, and finds them
    answered. With other settings it starts from all the answers so far.
    """
    if folder is None:
        yield AnswerLog()
        return
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / ANSWERS
    others = [each for each in folder.iterdir() if each != path and not is_hidden(each.name)]
    if others and not path.exists():
        raise InputError(f"{folder} is not empty; name a new folder")
    with locked(folder / ".lock", "labelling"), path.open("a+b") as file:
        log = AnswerLog(file)
        last_run = _read(file, log, path)
        if log.answers:
            _check_fits(last_run, run, path, has_outputs=bool(others))
        if last_run != run:
            log.earlier = set(log.answers)
            log._write({"run": run, "provenance": MODEL_LABELLED})
        yield log


def _read(file: IO[bytes], log: AnswerLog, path: Path) -> Row:
    """Fill the log, and give the last run's settings. Half a line at the end is cut off."""
    last_run: Row = {}
    file.seek(0)
    size = 0
    for number, line in enumerate(file, start=1):
        if not line.endswith(b"\n") and last_run:
            file.truncate(size)
            break
        size += len(line)
        try:
            row = json.loads(line)
            if "run" in row:
                last_run, log.earlier = dict(row["run"]), set(log.answers)
            else:
                log.answers[row["key"]] = row["label"]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path}, line {number}: this is not one of our answers") from None
    return last_run


def _check_fits(last_run: Row, run: Row, path: Path, has_outputs: bool) -> None:
    if last_run.get("labeller") != run["labeller"]:
        raise InputError(
            f"{path} has the answers of {last_run.get('labeller')}, and not of {run['labeller']}; "
            "name a new folder"
        )
    if has_outputs and last_run.get("corpus") != run["corpus"]:
        raise InputError(
            f"{path.parent} has the labels of other texts; name a new folder, and to use these "
            f"answers again, copy {ANSWERS} into it"
        )
