"""A few labelled texts out of a set's, and texts with typos."""

import random
import string
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness.data import Example, examples, write
from benchmarks.harness.run import Run


class Draw(NamedTuple):
    name: str
    seed: int
    labelled: list[Example]
    others: list[Example]
    """Nothing may use their labels."""

    def files(self, folder: Path) -> list[object]:
        """As arguments of `train`."""
        write(folder / "labelled.jsonl", self.labelled)
        if not self.others:
            return [folder / "labelled.jsonl"]
        write(folder / "others.jsonl", [Example(each.text, "") for each in self.others])
        return [folder / "labelled.jsonl", "--unlabelled", folder / "others.jsonl"]


def draws(run: Run, count: int | None, others: int | None = 0) -> list[Draw]:
    """One for each seed, at random and whatever the labels. None is all the texts that are left."""
    train, found = examples(run.cache, run.data, "train"), []
    for seed in run.seeds:
        mixed, size = random.Random(seed).sample(train, len(train)), count or len(train)
        rest = mixed[size:][:others]
        found.append(Draw(f"{run.data}-{size}-{len(rest)}", seed, mixed[:size], rest))
    return found


def with_typos(texts: list[str]) -> list[str]:
    """A fifth of the words lose, gain or change a letter, or have two swapped."""
    generator = random.Random(0)

    def spelt(word: str) -> str:
        if len(word) < 2 or generator.random() >= 0.2:
            return word
        at, letter = generator.randrange(len(word) - 1), generator.choice(string.ascii_lowercase)
        first, second = word[at], word[at + 1]
        ways = second, letter + first + second, letter + second, second + first
        return word[:at] + generator.choice(ways) + word[at + 2 :]

    return [" ".join(map(spelt, text.split())) for text in texts]
