"""The calls of one job: only for texts that have no answer yet."""

import json
from collections.abc import Callable, Sequence

import numpy as np

from allennlp_budget.corpora.labelling.answers import AnswerLog, key_of
from allennlp_budget.corpora.labelling.guesser import Places
from allennlp_budget.corpora.labelling.labellers import Answer, Labeller
from allennlp_budget.corpora.labelling.rounds import NO_LABEL, UNKNOWN
from allennlp_budget.errors import InputError

_FIRST_ANSWERS = 16


class Calls:
    """Answers for a corpus's distinct texts, as places among `labels`. `count` hears of each."""

    def __init__(
        self, texts: Sequence[str], labeller: Labeller, log: AnswerLog, count: Callable[[int], None]
    ) -> None:
        self._texts = texts
        self._keys = list(map(key_of, texts))
        self._labeller = labeller
        self._log = log
        self._count = count
        self._calls = sum(key in log.answers for key in self._keys)
        self._places: dict[str, int] = {}
        self.labels: list[Answer] = []
        """In the order in which the job met them, which a resumed job repeats."""
        count(self._calls)

    def earlier_answers(self) -> Places:
        """Give those from before this run, and `UNKNOWN` for the other texts."""
        earlier = self._log.earlier
        return np.array([self._place_of(key) if key in earlier else UNKNOWN for key in self._keys])

    def all_answers(self) -> Places:
        answers = self._log.answers
        return np.array([self._place_of(key) if key in answers else UNKNOWN for key in self._keys])

    def ask(self, texts: Places) -> Places:
        new = [text for text in texts.tolist() if self._keys[text] not in self._log.answers]
        if self._calls < _FIRST_ANSWERS:  # A labeller that gives no labels is stopped early.
            first, new = new[: _FIRST_ANSWERS - self._calls], new[_FIRST_ANSWERS - self._calls :]
            self._call(first)
        if self._calls >= _FIRST_ANSWERS and all(e is None for e in self._log.answers.values()):
            raise InputError(f"{self._labeller.name} gave no label for any of {self._calls} texts")
        self._call(new)
        return np.array([self._place_of(self._keys[text]) for text in texts.tolist()], np.int64)

    def _call(self, texts: list[int]) -> None:
        def keep(place: int, answer: Answer) -> None:
            self._log.add(self._keys[texts[place]], answer)
            self._calls += 1
            self._count(self._calls)

        if texts:
            try:
                self._labeller.answer([self._texts[text] for text in texts], keep)
            finally:
                self._log.sync()

    def _place_of(self, key: str) -> int:
        answer = self._log.answers[key]
        if answer is None:
            return NO_LABEL
        place = self._places.setdefault(name_of(answer), len(self.labels))
        if place == len(self.labels):
            self.labels.append(answer)
        return place


def name_of(label: Answer) -> str:
    """Give a label as a model names it."""
    return label if isinstance(label, str) else json.dumps(label)
