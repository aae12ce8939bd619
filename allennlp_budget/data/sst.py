"""The Stanford Sentiment Treebank (Socher et al., 2013): a tree per line, each node rated 0-4."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from allennlp_budget.data.lines import read_lines
from allennlp_budget.data.notes import Notes, Numbered
from allennlp_budget.errors import InputError, located, shown
from allennlp_budget.schema.rows import Row

if TYPE_CHECKING:
    from nltk import Tree

LABELS = {
    2: {"0": "neg", "1": "neg", "3": "pos", "4": "pos"},
    5: {rating: rating for rating in "01234"},
}
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "``": '"', "''": '"', "`": "'"}
# The treebank splits "don't" in two. Raw text does not, and that is what predictions will meet.
_CLITIC = re.compile(r"n't|'(s|re|ve|ll|d|m)", re.IGNORECASE)


def read_trees(
    path: Path, notes: Notes, classes: int = 2, subtrees: bool = False, max_phrase_words: int = 4
) -> Numbered:
    """Each sentence, or with `subtrees` each distinct constituent, that has one of the classes."""
    labels, seen = LABELS[classes], set()
    for number, line in enumerate(read_lines(path), start=1):
        if not line.strip():
            continue
        with located(f"{path}, line {number}"):
            nodes = _nodes(line.strip(), subtrees, max_phrase_words)
        for rating, text, phrases in nodes:
            if rating not in labels:
                notes.add("neutral texts left out", number)
            elif not subtrees or (text, rating) not in seen:
                seen.add((text, rating))
                record: Row = {"text": text, "label": labels[rating], "phrases": phrases}
                yield number, record


# Training reads its file anew in each epoch, and parsing would take a third of the time.
@lru_cache(maxsize=2**14)
def _nodes(line: str, subtrees: bool, most: int) -> list[tuple[str, str, list[list[int]]]]:
    """The rating, the text and the phrases' spans of the root, or of every node."""
    from nltk import Tree  # It takes a second to import.

    try:
        # A few leaves hold a no-break space, at which NLTK's own pattern would split them.
        tree = Tree.fromstring(line, leaf_pattern=r"[^() \t]+")
        nodes = list(tree.subtrees())
    except (ValueError, RecursionError):
        raise InputError(f"expected a tree such as (3 (2 a) (4 gem)), not {shown(line)}") from None
    for node in nodes:
        if node.label() not in LABELS[5] or not len(node):
            raise InputError(f"each node needs a rating of 0 to 4 and a word, not {shown(node)}")
    return [(node.label(), *_text(node, most)) for node in (nodes if subtrees else nodes[:1])]


def _text(tree: "Tree", most: int) -> tuple[str, list[list[int]]]:
    words = [
        _ESCAPES.get(leaf, leaf).replace("\\/", "/").replace("\\*", "*") for leaf in tree.leaves()
    ]
    spaced = [w if not i or _CLITIC.fullmatch(w) else f" {w}" for i, w in enumerate(words)]
    ends = list(accumulate(map(len, spaced)))
    borders = [0, *accumulate(_phrase_sizes(tree, most))]
    phrases = [
        [ends[first] - len(words[first]), ends[after - 1]] for first, after in pairwise(borders)
    ]
    return "".join(spaced), phrases


def _phrase_sizes(node: "Tree | str", most: int) -> Iterator[int]:
    """The sizes of the largest constituents that have at most `most` leaves, from left to right."""
    if isinstance(node, str):
        yield 1
    elif (size := len(node.leaves())) <= most:
        yield size
    else:
        for child in node:
            yield from _phrase_sizes(child, most)
