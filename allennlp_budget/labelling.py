"""`label_corpus`: a label for every text, from few calls to a costly labeller."""

import hashlib
import json
import math
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import UNSET

from allennlp_budget import __version__
from allennlp_budget.api import Classifier, load
from allennlp_budget.atomic import atomic_path
from allennlp_budget.corpora.labelling.answers import MODEL_LABELLED, answer_log, key_of
from allennlp_budget.corpora.labelling.calls import Calls, name_of
from allennlp_budget.corpora.labelling.final_model import final_model
from allennlp_budget.corpora.labelling.guesser import Guesser
from allennlp_budget.corpora.labelling.labellers import Function, FunctionLabeller, Labeller
from allennlp_budget.corpora.labelling.rounds import NO_LABEL, UNKNOWN, Rounds
from allennlp_budget.errors import InputError, shown
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.exported import engine_from, save_engine, stored_form
from allennlp_budget.inference.locating import MODEL_FOLDER
from allennlp_budget.inference.tables import listed
from allennlp_budget.quiet import import_quietly
from allennlp_budget.schema.checks import checked_count, checked_percent
from allennlp_budget.schema.rows import Row, check_text_size

LABELS = "labels.jsonl"
SUMMARY = "summary.json"

Progress = Callable[[int, int | None], None]
"""Hears the calls so far, and the expected total once there is one."""


@dataclass
class LabelledCorpus:
    """What `label_corpus` gives. Every label is model-labelled, by the labeller or by our model."""

    labels: list[Any] = field(repr=False)
    """One for each text, in their order."""
    is_called: list[bool] = field(repr=False)
    """Whether each is the labeller's own answer, for that text or for a copy of it."""
    calls: int
    """How many distinct texts the labeller has answered, in earlier runs of the folder too."""
    bound: float
    """With 95% confidence, at most this percent of the labels differ from the labeller's."""
    unanswered: int
    """How many of the calls gave no label. Those texts have our model's."""
    _open_model: Callable[[], Classifier | None] = field(repr=False)

    @cached_property
    def model(self) -> Classifier | None:
        """A model for later texts, or None if the labeller gave one label only."""
        return self._open_model()


def label_corpus(
    texts: Iterable[str],
    labeller: Function,
    max_error: float = 5,
    folder: str | os.PathLike[str] | None = None,
    max_calls: int | None = None,
    seed: int = 13,
    *,
    encoder: str | None = None,
) -> LabelledCorpus:
    """Label every text, while calling `labeller` on as few as it takes.

    `labeller` takes a list of texts and gives a list of labels. With 95% confidence, at most
    `max_error` percent of all the labels differ from what it would have said. At `max_calls` the
    calls stop, and the result's `bound` says what was reached.

    A `folder` gets each answer as it comes, so that the same call resumes; and then the labels and
    the model. `encoder` names a Hugging Face model that helps to guess, frozen.
    """
    texts = listed(texts, "label_corpus")
    path = None if folder is None else Path(folder).expanduser()
    job = Job(max_error, path, max_calls, seed, encoder)
    return job.run(texts, FunctionLabeller(labeller))


@dataclass(frozen=True)
class Job:
    max_error: float
    folder: Path | None
    max_calls: int | None
    seed: int
    encoder: str | None
    progress: Progress = lambda calls, expected: None

    def __post_init__(self) -> None:
        checked_percent(self.max_error, "max_error")
        checked_count(1 if self.max_calls is None else self.max_calls, "max_calls")
        if type(self.seed) is not int or not 0 <= self.seed < 2**32:
            raise InputError(f"the seed must be from 0 to {2**32 - 1}, not {shown(self.seed)}")

    def run(
        self, texts: Sequence[str], labeller: Labeller, ids: Sequence[Any] = ()
    ) -> LabelledCorpus:
        """`ids` go to the folder's labels, if the rows have any."""
        copies = Counter(map(_checked, texts, range(len(texts))))
        if not copies:
            raise InputError("there are no texts to label")
        distinct = list(copies)
        rows = np.array(list(copies.values()), np.float64)
        allowed = math.floor(Fraction(str(self.max_error)) * len(texts) / 100)
        status: list[Any] = [0, None]

        def tell(place: int, value: int) -> None:
            status[place] = value
            self.progress(*status)

        with answer_log(self.folder, self._description(texts, labeller)) as log:
            calls = Calls(distinct, labeller, log, partial(tell, 0))
            guess = Guesser(distinct, self._states(distinct)).guesses
            start = rows, calls.earlier_answers(), calls.ask, guess, allowed, self.seed
            outcome = Rounds(*start, self.max_calls or math.inf, partial(tell, 1)).run()
            del guess, start
            answers = calls.all_answers()
            if not calls.labels:
                raise InputError(f"{labeller.name} gave no label for any text")
            names = list(map(name_of, calls.labels))
            place_of = {text: place for place, text in enumerate(distinct)}
            places = np.array([place_of[text] for text in texts])
            labels = np.where(answers >= 0, answers, outcome.guesses.labels)[places]
            fit = partial(final_model, distinct, names, answers, outcome) if names[1:] else None
            done = LabelledCorpus(
                [calls.labels[label] for label in labels.tolist()],
                (answers[places] >= 0).tolist(),
                int((answers != UNKNOWN).sum()),
                100 * outcome.most_wrong / len(texts),
                int((answers == NO_LABEL).sum()),
                partial(_opened, fit, self.folder),
            )
            if self.folder is not None:
                self._write_labels(self.folder, texts, ids, done, labeller)
                _write_model(self.folder, fit)
        return done

    def _description(self, texts: Sequence[str], labeller: Labeller) -> Row:
        corpus = hashlib.sha256()
        for text in texts:
            corpus.update(key_of(text).encode())
        return {
            "labeller": labeller.name,
            "corpus": corpus.hexdigest(),
            "max_error": float(self.max_error),
            "max_calls": self.max_calls and int(self.max_calls),
            "seed": self.seed,
            "encoder": self.encoder and Path(self.encoder).name,
        }

    def _states(self, texts: Sequence[str]) -> Matrix | None:
        if self.encoder is None:
            return None
        import_quietly("components")
        from allennlp_budget.training.teachers.hub import encoder_states

        return encoder_states(self.encoder, texts, self.folder and self.folder / ".states")

    def _write_labels(
        self,
        folder: Path,
        texts: Sequence[str],
        ids: Sequence[Any],
        done: LabelledCorpus,
        labeller: Labeller,
    ) -> None:
        with atomic_path(folder / LABELS) as scratch, scratch.open("w", encoding="utf-8") as file:
            for row, text in enumerate(texts):
                line = {"id": ids[row]} if ids and ids[row] is not UNSET else {}
                line |= {"text": text, "label": done.labels[row], "is_called": done.is_called[row]}
                file.write(json.dumps(line | {"provenance": MODEL_LABELLED}) + "\n")
        summary = {
            "provenance": MODEL_LABELLED,
            "labeller": labeller.name,
            "rows": len(texts),
            "calls": done.calls,
            "unanswered": done.unanswered,
            "max_error": float(self.max_error),
            "bound": done.bound,
            "seed": self.seed,
        }
        with atomic_path(folder / SUMMARY) as scratch:
            scratch.write_text(json.dumps(summary, indent=1) + "\n", encoding="utf-8")


def _checked(text: object, row: int) -> str:
    if not isinstance(text, str):
        raise InputError(f"texts[{row}] must be a string, not {shown(text)}")
    check_text_size(len(text), f"texts[{row}]")
    return text


_ABOUT = {"version": __version__, "provenance": MODEL_LABELLED}


def _write_model(folder: Path, fit: Callable[[], Engine] | None) -> None:
    if fit is not None:
        with atomic_path(folder / MODEL_FOLDER) as scratch:
            save_engine(scratch, fit(), {}, _ABOUT)
            shutil.rmtree(folder / MODEL_FOLDER, ignore_errors=True)  # An earlier run's.


def _opened(fit: Callable[[], Engine] | None, folder: Path | None) -> Classifier | None:
    if fit is None:
        return None
    return load(folder) if folder else Classifier(engine_from(*stored_form(fit(), {}, _ABOUT)))
