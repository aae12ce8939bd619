"""The edge split: a ranking as a text file, with which a client selects words itself.

docs/reference/formats.md describes the format.
"""

import json
import math
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from allennlp_budget.core.batch import Batch
from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cutting import Cutting
from allennlp_budget.core.dials import WORDS, Dials
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.scorer import Ranking
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.data.lines import read_lines
from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.tables import listed
from allennlp_budget.schema.formats import FORMAT_VERSION, checked_version, conforming
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.settings import Settings
from allennlp_budget.schema.upgrades import upgraded_word_list_header
from allennlp_budget.schema.word_list_format import MARK, WordListHeader

_UNKNOWN_ROW = 0


class WordList:
    """Selects a text's words as its model would. Get one from `load_word_list`."""

    def __init__(self, scores: Mapping[str, float], header: Row) -> None:
        self._stored = scores, header
        own = self._header = conforming(
            upgraded_word_list_header(header), WordListHeader, "its first line"
        )
        if len(scores) != own.words:
            raise InputError(
                f"it has {len(scores):,} words where its first line says {own.words:,}, so it was "
                "truncated or edited"
            )
        unlisted = -np.inf if own.unlisted is None else own.unlisted
        table = np.array([unlisted, *scores.values()], np.float32)
        rows = {word: row for row, word in enumerate(scores, 1)}
        self._lexicon = Lexicon(rows, _UNKNOWN_ROW, own.word_rules)
        self._dials = Dials(
            scorers={WORDS: Ranking(table)},
            quantiles={WORDS: np.array(list(map(_number, own.quantiles or [])), np.float32)},
            selector=WORDS,
            budget=Budget(1, own.max_words),
            cutting=Cutting(own.cut, own.unit, own.unit_rule),
            vocabulary=VocabularyOrder.by(table),
            vocab_size=None,
            unknown_row=_UNKNOWN_ROW,
        )

    @property
    def selector(self) -> str:
        """The model's name for this ranking."""
        return self._header.selector

    def fragments(self, texts: Iterable[str], budget: float) -> list[str]:
        """What to send in place of each text, with budget 1."""
        texts = listed(texts, "fragments")
        fragmenter, records = self._dials.fragmenter(budget=budget), []
        for row, text in enumerate(texts):
            with located(f"texts[{row}]"):
                records.append(Record.of({"text": text}))
        if not records:
            return []
        return Batch.of(records, self._lexicon, self._header.unit).cut(fragmenter).texts()

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds what the file does, whose format is versioned."""
        return WordList, self._stored


def word_list_of(engine: Engine, selector: str | None = None) -> str:
    dials, cutting = engine.dials, engine.dials.cutting
    if selector is None:
        selector = dials.selector if isinstance(dials.scorers[dials.selector], Ranking) else WORDS
    fragmenter = dials.fragmenter(Settings(selector=selector))
    if cutting.cut == "positive" and cutting.unit != "word":
        raise InputError(
            f'with the cut "positive" and the unit {shown(cutting.unit)}, the server would '
            "cut a client's fragment again, so this model has no word list"
        )
    if not isinstance(fragmenter.scorer, Ranking):
        rankings = sorted(name for name, s in dials.scorers.items() if isinstance(s, Ranking))
        raise InputError(
            f"the selector {shown(selector)} does not rank single words; name one of "
            f"{shown(rankings)}"
        )
    words, rows = list(engine.lexicon.rows), [*engine.lexicon.rows.values(), dials.unknown_row]
    table = fragmenter.scores(fragmenter.known(Packed.of([np.array(rows)])))
    scores, unlisted = table[:-1], float(table[-1])
    best = (-scores).argsort(kind="stable")
    best = best[scores[best] != unlisted]
    header = WordListHeader(
        *(FORMAT_VERSION, len(best), engine.lexicon.rules, selector, dials.budget.max_words),
        *(cutting.cut, cutting.unit, cutting.unit_rule),
        unlisted=unlisted if math.isfinite(unlisted) else None,
        quantiles=list(map(str, dials.quantiles[selector])) if cutting.cut == "threshold" else None,
    )
    lines = (f"{words[place]}\t{scores[place]!s}\n" for place in best.tolist())
    return f"{MARK}{json.dumps(msgspec.to_builtins(header))}\n{''.join(lines)}"


def load_word_list(path: str | PathLike[str]) -> WordList:
    """Open a file from `allennlp-budget words`."""
    first, *lines = list(read_lines(Path(path).expanduser())) or [""]
    with located(str(path)):
        header, scores = _header(first), {}
        for number, line in enumerate(map(str.rstrip, lines), start=2):
            word, _, score = line.rpartition("\t")
            if line and (not word or word in scores or math.isnan(_number(score))):
                raise InputError(
                    f"line {number}: expected a new word, a tab and a score, not {shown(line)}"
                )
            if line:
                scores[word] = _number(score)
        return WordList(scores, header)


def _header(line: str) -> Row:
    try:
        header = json.loads(line.removeprefix(MARK)) if line.startswith(MARK) else None
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict) or "format_version" not in header:
        raise InputError("this is not a word list from `allennlp-budget words`")
    checked_version(header["format_version"], "word list")
    return header


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
