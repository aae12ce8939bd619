"""How well chosen words agree with the rationales that people marked (Zaidan et al., 2007)."""

import os
import re
import tarfile
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.core.words import split_words
from allennlp_budget.data.benchmark_sets import DATA_VARIABLE

BUDGET = 0.1
_TAG = re.compile(r"</?(?:POS|NEG)>")


def marked_words(review: str) -> tuple[list[str], NDArray[np.bool_]]:
    """A review's words, and whether each lies between an opening tag and a closing one."""
    words: list[str] = []
    is_marked: list[bool] = []
    for tag, piece in zip(["</", *_TAG.findall(review)], _TAG.split(review), strict=True):
        forms = split_words(piece).forms
        words += forms
        is_marked += [not tag.startswith("</")] * len(forms)
    return words, np.array(is_marked, bool)


def agreement(model: BudgetedModel) -> dict[str, dict[str, float]]:
    """For each selector, the precision and recall of its words. Empty without the local data."""
    reviews = _reviews()
    texts = [model.lexicon.look_up(words) for words, _ in reviews]
    result = {}
    for name in model.selectors if reviews else []:
        fragments = model.reading(BUDGET, selector=name).fragments(texts)
        hits = np.concatenate(
            [m[kept] for (_, m), (kept, _) in zip(reviews, fragments, strict=True)]
        )
        marked = sum(is_marked.sum() for _, is_marked in reviews)
        result[name] = {"precision": float(hits.mean()), "recall": float(hits.sum() / marked)}
    return result


@cache
def _reviews() -> list[tuple[list[str], NDArray[np.bool_]]]:
    folder = os.environ.get(DATA_VARIABLE)
    path = Path(folder or "", "movie_rationales", "review_polarity_rationales.tar.gz")
    if not (folder and path.expanduser().exists()):
        return []
    with tarfile.open(path.expanduser()) as tar:
        files = (tar.extractfile(member) for member in tar if "/withRats_" in member.name)
        reviews = [marked_words(file.read().decode("latin-1")) for file in files if file]
    return [review for review in reviews if review[1].any()]
