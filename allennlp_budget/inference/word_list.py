"""The edge split: a ranking as a text file, with which a client selects words itself.

docs/deployment.md describes the format.
"""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from allennlp_budget.core.batch import Batch
from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cutting import Cutting
from allennlp_budget.core.dials import WORDS, Dials
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.scorer import Ranking
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.tables import check_is_list
from allennlp_budget.schema.records import text_of

FORMAT_VERSION = 1
_MARK = "# allennlp-budget word list "
_UNKNOWN_ROW = 0


class WordList:
    """Selects a text's words as its model would. Get one from `load_word_list`."""

    def __init__(self, scores: Mapping[str, float], header: Mapping[str, Any]) -> None:
        table = np.array([header.get("unlisted", -np.inf), *scores.values()], np.float32)
        self._selector = str(header["selector"])
        self._lexicon = Lexicon({word: row for row, word in enumerate(scores, 1)}, _UNKNOWN_ROW)
        self._dials = Dials(
            scorers={WORDS: Ranking(table)},
            quantiles={WORDS: np.array(header.get("quantiles", []), np.float32)},
            selector=WORDS,
            budget=Budget(1, header["max_words"]),
            cutting=Cutting(header["cut"], header["unit"], header["unit_rule"]),
            vocabulary=VocabularyOrder.by(table),
            vocab_size=None,
            unknown_row=_UNKNOWN_ROW,
        )

    @property
    def selector(self) -> str:
        """The model's name for this ranking."""
        return self._selector

    def fragments(self, texts: Iterable[str], budget: float) -> list[str]:
        """What to send in place of each text, with budget 1."""
        check_is_list(texts, "fragments")
        reading, checked = self._dials.reading(budget), []
        for row, text in enumerate(texts):
            with located(f"texts[{row}]"):
                checked.append(text_of({"text": text}))
        if not checked:
            return []
        return Batch.read(checked, self._lexicon, self._dials.cutting.unit).cut(reading).texts()


def word_list_of(engine: Engine, selector: str | None = None) -> str:
    dials = engine.dials
    if selector is None:
        selector = dials.selector if isinstance(dials.scorers[dials.selector], Ranking) else WORDS
    reading = dials.reading(selector=selector)
    if dials.cutting.cut == "positive" and dials.cutting.unit != "word":
        raise InputError(
            f'with the cut "positive" and the unit {shown(dials.cutting.unit)}, the server would '
            "cut a client's fragment again, so this model has no word list"
        )
    if not isinstance(reading.scorer, Ranking):
        rankings = sorted(name for name, s in dials.scorers.items() if isinstance(s, Ranking))
        raise InputError(
            f"the selector {shown(selector)} does not rank single words; name one of "
            f"{shown(rankings)}"
        )
    words, rows = list(engine.lexicon.rows), [*engine.lexicon.rows.values(), dials.unknown_row]
    table = reading.scores(reading.known(Packed.of([np.array(rows)])))
    scores, unlisted = table[:-1], float(table[-1])
    best = (-scores).argsort(kind="stable")
    best = best[scores[best] != unlisted]
    header = {"format_version": FORMAT_VERSION, "words": len(best), "selector": selector}
    header |= {"max_words": dials.budget.max_words, **asdict(dials.cutting)}
    if math.isfinite(unlisted):
        header["unlisted"] = unlisted
    if dials.cutting.cut == "threshold":
        # As strings, because JSON has no number for -inf.
        header["quantiles"] = list(map(str, dials.quantiles[selector]))
    lines = (f"{words[place]}\t{scores[place]!s}\n" for place in best.tolist())
    return f"{_MARK}{json.dumps(header)}\n{''.join(lines)}"


def load_word_list(path: str | PathLike[str]) -> WordList:
    """Open a file from `allennlp-budget words`."""
    with located(str(path)):
        first, *lines = _text_of(Path(path).expanduser()).split("\n")
        header, scores = _header(first), {}
        for number, line in enumerate(lines, start=2):
            if line.strip():
                word, _, score = line.rstrip().rpartition("\t")
                if not word or word in scores or math.isnan(_number(score)):
                    raise InputError(
                        f"line {number}: expected a new word, a tab and a score, not {shown(line)}"
                    )
                scores[word] = _number(score)
        if len(scores) != header.get("words"):
            raise InputError(
                f"it has {len(scores):,} words where its first line says "
                f"{shown(header.get('words'))}, so it was truncated or edited"
            )
        try:
            return WordList(scores, header)
        except KeyError as error:
            raise InputError(f"its first line lacks {shown(error.args[0])}") from None
        except (TypeError, ValueError) as error:
            raise InputError(f"its first line has a bad value: {error}") from None


def _text_of(path: Path) -> str:
    try:
        data = path.read_bytes()
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise InputError(error.strerror or str(error)) from None
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start:,} is not UTF-8, as a word list's must be") from None


def _header(line: str) -> dict[str, Any]:
    try:
        header = json.loads(line.removeprefix(_MARK)) if line.startswith(_MARK) else None
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict) or "format_version" not in header:
        raise InputError("this is not a word list from `allennlp-budget words`")
    version = header.get("format_version")
    if not isinstance(version, int) or version > FORMAT_VERSION:
        raise InputError(
            f"the word list has format version {shown(version)}, but this allennlp-budget reads "
            f"up to version {FORMAT_VERSION}; upgrade allennlp-budget"
        )
    return header


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
