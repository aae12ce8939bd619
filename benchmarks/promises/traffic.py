"""Labelled files as they really come: with copies, with a stock text, and with a long tail."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.schema.records import Record
from benchmarks.harness.data import Example

_DELETED, _DELETED_SHARE, _DELETED_LABELS = "[deleted]", 0.15, (0.75, 0.25)
_TAIL_SHARE, _TAIL_LABELS = 0.25, 293


@dataclass(frozen=True)
class Traffic:
    """Texts, each with the chance that the next one to arrive is like it."""

    records: list[Record]
    chances: NDArray[np.float64]
    stock: int = 0
    """So many of the last records come again and again. The others stand for new texts."""

    def drawn(self, rows: int, seed: int) -> tuple[list[Record], NDArray[np.float64]]:
        """Give a file, and the chances of the records in the traffic that follows it."""
        generator = np.random.default_rng(seed)
        first_stock = len(self.records) - self.stock
        counts = generator.multinomial(rows, [*self.chances[first_stock:], 0])
        places = first_stock + np.arange(self.stock).repeat(counts[:-1])
        places = np.append(places, self._new_texts(first_stock, counts[-1], generator))
        # A drawn text leaves its chance to the others of its label.
        later = self.chances.copy()
        later[places[places < first_stock]] = 0
        labels = np.unique([str(e.label) for e in self.records[:first_stock]], return_inverse=True)[
            1
        ]
        before, after = (np.bincount(labels, e[:first_stock]) for e in (self.chances, later))
        later[:first_stock] *= (before / np.maximum(after, 1e-12))[labels]
        return [self.records[place] for place in places.tolist()], later

    def _new_texts(self, end: int, count: int, generator: np.random.Generator) -> NDArray[np.int64]:
        chances = self.chances[:end] / self.chances[:end].sum()
        return generator.choice(end, count, replace=False, p=chances)


def even(examples: Sequence[Example]) -> Traffic:
    """Give traffic in which each distinct text is as likely as any other."""
    records = [Record((text,), label) for text, label in dict(examples).items()]
    return Traffic(records, np.full(len(records), 1 / len(records)))


def with_stock_text(examples: Sequence[Example]) -> Traffic:
    """Give traffic of which 15% is "[deleted]", labelled 75 to 25."""
    others = even(examples)
    labels = sorted({each.label for each in examples})[:2]
    stock = [Record((_DELETED,), label) for label in labels]
    chances = (1 - _DELETED_SHARE) * others.chances, _DELETED_SHARE * np.array(_DELETED_LABELS)
    return Traffic(others.records + stock, np.concatenate(chances), len(stock))


def long_tailed(head: Sequence[Example], tail: Sequence[Example]) -> Traffic:
    """Give traffic with the `head`'s labels, and 293 more by Zipf's law in a quarter of it.

    Each of the `tail`'s labels is made two, by the word that comes nearest to halving its texts.
    """
    texts_of: defaultdict[str, list[str]] = defaultdict(list)
    for text, label in dict(tail).items():
        texts_of[label].append(text)
    halves: defaultdict[str, list[str]] = defaultdict(list)
    for label, texts in sorted(texts_of.items()):
        holders = Counter(word for text in texts for word in sorted(set(text.split())))
        word = min(holders, key=lambda each: abs(holders[each] - len(texts) / 2))
        for text in texts:
            halves[f"{label} {word in text.split()}"].append(text)
    common = even(head)
    records, chances = list(common.records), list((1 - _TAIL_SHARE) * common.chances)
    shares = 1 / np.arange(1, _TAIL_LABELS + 1)
    shares *= _TAIL_SHARE / shares.sum()
    labels = random.Random(0).sample(sorted(halves), _TAIL_LABELS)
    for label, share in zip(labels, shares, strict=True):
        records += [Record((text,), label) for text in halves[label]]
        chances += [share / len(halves[label])] * len(halves[label])
    return Traffic(records, np.array(chances))
