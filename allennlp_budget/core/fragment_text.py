"""A fragment as a text: what a transformer reads, and what an edge client sends."""

from collections.abc import Sequence

from allennlp_budget.core.choosing import spans
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.splitter import without_tags


def fragment_texts(texts: Sequence[str], offsets: Packed, kept: Packed) -> list[str]:
    """Each run of kept words as it was written. A text that loses no word stays as it is."""
    is_whole = kept.lengths == offsets.lengths
    if is_whole.all():
        return list(texts)
    return [
        text if whole else _joined([text[start:end] for start, end in runs])
        for text, whole, runs in zip(
            texts, is_whole.tolist(), spans(offsets.values, kept.values, kept.lengths), strict=True
        )
    ]


def _joined(runs: list[str]) -> str:
    """It splits into the same words as the runs had."""
    text = " ".join(runs)
    if "<" not in text:
        return text
    text = " ".join(" ".join(map(without_tags, runs)).split())
    # Words that were apart may now spell a tag.
    return text if without_tags(text) == text else text.replace("<", "< ")
