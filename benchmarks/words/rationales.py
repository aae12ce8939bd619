"""How well chosen words agree with the rationales that people marked (Zaidan et al., 2007)."""

import re
import tarfile
from collections.abc import Sequence
from itertools import accumulate, pairwise, product

from allennlp_budget import load
from allennlp_budget.core.words import split_words
from benchmarks.harness.data import local
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.words.plan import archive_of

Spans = Sequence[Sequence[int]]

_FILE = "movie_rationales/review_polarity_rationales.tar.gz"
_TAG = re.compile(r"</?(?:POS|NEG)>")


def rationales(run: Run) -> Rows:
    texts, marks = zip(*_reviews(), strict=True)
    marked = sum(map(shared_words, texts, marks, marks))
    model = load(archive_of(run, "bcn", "ours"))
    rows = {}
    for selector in model.selectors:
        answers = model.predict(texts, 0.1, selector=selector)
        hits = sum(map(shared_words, texts, marks, (each.spans or [] for each in answers)))
        read = sum(each.words_read for each in answers)
        rows[selector] = {"precision": hits / read, "recall": hits / marked}
    return rows


def without_tags(review: str) -> tuple[str, Spans]:
    """A review's text, and the spans that lay between an opening tag and a closing one."""
    pieces = [f"{piece} " for piece in _TAG.split(review)]
    spans = pairwise(accumulate(map(len, pieces), initial=0))
    tags = zip(["</", *_TAG.findall(review)], spans, strict=True)
    return "".join(pieces), [span for tag, span in tags if not tag.startswith("</")]


def shared_words(text: str, one: Spans, other: Spans) -> int:
    overlaps = (text[max(a[0], b[0]) : min(a[1], b[1])] for a, b in product(one, other))
    return sum(len(split_words(each).forms) for each in overlaps if each)


def _reviews() -> list[tuple[str, Spans]]:
    path = local(_FILE)
    if not (path and path.exists()):
        raise SystemExit(f"The rationales need {_FILE} among the local copies of the data")
    with tarfile.open(path) as tar:
        files = (tar.extractfile(member) for member in tar if "/withRats_" in member.name)
        reviews = [without_tags(file.read().decode("latin-1")) for file in files if file]
    return [(text, spans) for text, spans in reviews if shared_words(text, spans, spans)]
