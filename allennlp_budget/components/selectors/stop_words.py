from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from allennlp.common.checks import ConfigurationError
from allennlp.common.file_utils import cached_path
from nltk.corpus import stopwords

from allennlp_budget.components.selectors.phase import SelectorPhase
from allennlp_budget.components.selectors.selector import RankingSelector, Selection, Selector
from allennlp_budget.core.scorer import Ranking
from allennlp_budget.core.words import normal_form
from allennlp_budget.data.lines import read_lines
from allennlp_budget.errors import InputError, shown


@Selector.register("stop_words")
class StopWordsSelector(RankingSelector):
    """A stop word scores 0 and any other word 1, so the cut "positive" drops just the stop words.

    Registered as a `Selector` with name "stop_words". The list is read in training, and the
    archive does not need it.

    # Parameters

    language : `str`, optional (default = `"english"`)
        Which of NLTK's lists to use.
    words : `str` or `list[str]`, optional
        A list of your own in its place, or a file or URL with a word on each line.
    """

    def __init__(self, language: str = "english", words: Any = None) -> None:
        super().__init__()
        is_list = isinstance(words, list) and all(isinstance(word, str) for word in words)
        if not (words is None or is_list or isinstance(words, str)):
            raise ConfigurationError(f"words must be a list or a file's name, not {shown(words)}")
        self._language = language
        self._words = words

    def fit(self, phase: SelectorPhase) -> Selection:
        forms = [normal_form(word.strip()) for word in self._listed() if word.strip()]
        if not forms:
            raise InputError(f"the list of stop words {shown(self._words)} is empty")
        scores = np.ones(phase.corpus.rows, np.float32)
        lexicon = phase.corpus.vocabulary.lexicon
        scores[lexicon.look_up(forms)] = 0
        # Only a listed word is dropped: one outside the vocabulary is not taken for a stop word.
        scores[lexicon.unknown_row] = 1
        return Selection(Ranking(scores))

    def _listed(self) -> Sequence[str]:
        if isinstance(self._words, str):
            path = cached_path(self._words) if "://" in self._words else self._words
            return list(read_lines(Path(path).expanduser()))
        if self._words is not None:
            return list(self._words)
        try:
            return list(stopwords.words(self._language))
        except (LookupError, OSError):
            raise InputError(
                f"found no NLTK stop words for {shown(self._language)}; run `python -m "
                'nltk.downloader stopwords`, or set the selector\'s "words" to a file or a list'
            ) from None
