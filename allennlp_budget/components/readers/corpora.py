"""Readers for the formats that have choices to make. Each also takes "labelled_texts"' keys."""

from functools import partial
from typing import Any, Optional

from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader

from allennlp_budget.components.readers.labelled_texts import LabelledTextsReader
from allennlp_budget.data import beer, imdb, sst
from allennlp_budget.errors import shown
from allennlp_budget.schema.checks import checked_count


@DatasetReader.register("sst_trees")
class SstTreesReader(LabelledTextsReader):
    """The Stanford Sentiment Treebank. Registered as a `DatasetReader` with name "sst_trees".

    # Parameters

    classes : `int`, optional (default = `2`)
        2 gives `neg` and `pos`, and leaves neutral texts out. 5 gives the ratings `0` to `4`.
    subtrees : `bool`, optional (default = `False`)
        Make an example of every distinct constituent, not only of each sentence.
    max_phrase_words : `int`, optional (default = `4`)
        For the unit "phrase": a text's phrases are its largest constituents up to this size.
    """

    def __init__(
        self, classes: int = 2, subtrees: bool = False, max_phrase_words: Any = 4, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if classes not in sst.LABELS:
            raise ConfigurationError(f"classes must be 2 or 5, not {classes}")
        most = checked_count(max_phrase_words, "max_phrase_words")
        self._format = partial(
            sst.read_trees, classes=classes, subtrees=subtrees, max_phrase_words=most
        )


@DatasetReader.register("imdb_ratings")
class ImdbRatingsReader(LabelledTextsReader):
    """IMDB's reviews with their ratings, 1 to 10, as a regression's target.

    Registered as a `DatasetReader` with name "imdb_ratings". "labelled_texts" reads the same
    files with the labels `neg` and `pos`.
    """

    def __init__(self, task: str = "regression", **kwargs: Any) -> None:
        super().__init__(task, **kwargs)
        self._format = lambda path, _: imdb.read_reviews(path, ratings=True)


@DatasetReader.register("beer_reviews")
class BeerReviewsReader(LabelledTextsReader):
    """Multi-aspect beer reviews, for regression.

    Registered as a `DatasetReader` with name "beer_reviews".

    # Parameters

    aspects : `list[str]`, optional
        The targets, from appearance, aroma, palate, taste and overall. The default is all five.
    """

    def __init__(self, aspects: Optional[list[str]] = None, **kwargs: Any) -> None:
        kwargs.setdefault("task", "regression")
        super().__init__(**kwargs)
        chosen = beer.ASPECTS if aspects is None else aspects
        if not chosen or not set(chosen) <= set(beer.ASPECTS):
            raise ConfigurationError(
                f"aspects must be some of {shown(beer.ASPECTS)}, not {shown(aspects)}"
            )
        self._format = lambda path, _: beer.read_beer(path, chosen)
