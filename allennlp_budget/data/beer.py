"""Multi-aspect beer reviews (McAuley et al., 2012), as Lei et al. (2016) lay them out."""

from collections.abc import Sequence
from pathlib import Path

from allennlp_budget.data.lines import read_lines
from allennlp_budget.data.notes import Numbered
from allennlp_budget.errors import InputError, shown

ASPECTS = "appearance", "aroma", "palate", "taste", "overall"


def read_beer(path: Path, aspects: Sequence[str] = ASPECTS) -> Numbered:
    """A line is five ratings, a tab, and the text."""
    for number, line in enumerate(read_lines(path), start=1):
        if not line.strip():
            continue
        numbers, tab, text = line.partition("\t")
        if not tab or len(numbers.split()) != len(ASPECTS):
            raise InputError(
                f"{path}, line {number}: expected five ratings, a tab and a text, not {shown(line)}"
            )
        ratings = dict(zip(ASPECTS, numbers.split(), strict=True))
        yield number, {"text": text.strip(), "label": {name: ratings[name] for name in aspects}}
