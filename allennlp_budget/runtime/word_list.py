"""A `WordList` was pickled as the objects inside it, whose classes are gone."""

import sys
from types import ModuleType
from typing import Any

from allennlp_budget.inference import word_list


class _Fields:
    """Takes any pickled object's fields."""


for _name in "budget", "cutting", "dials", "hash_table", "lexicon", "scorer", "vocabulary":
    _module = ModuleType(f"allennlp_budget.selection.{_name}")
    for _class in _name.title().replace("_", ""), "Ranking", "VocabularyOrder":
        setattr(_module, _class, _Fields)
    sys.modules[_module.__name__] = _module


class WordList(word_list.WordList):
    def __setstate__(self, state: dict[str, Any]) -> None:
        dials, words = state["_dials"], state["_lexicon"].rows
        unlisted, *scores = dials.scorers["words"].table.tolist()
        header = {
            "format_version": 1,
            "words": len(words),
            "selector": state["_selector"],
            "max_words": dials.budget.max_words,
            "unlisted": unlisted,
            "quantiles": list(map(str, dials.quantiles["words"])),
            **vars(dials.cutting),
        }
        super().__init__(dict(zip(words, scores, strict=True)), header)
