"""Texts that are made to be slow to split. Ten times the size should take ten times as long."""

from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.speed.entries import LINEAR, contenders
from benchmarks.speed.fresh import within_limit
from benchmarks.speed.launch import in_fresh_process

SIZES = 50_000, 500_000
"""In characters. The larger is about what a request to the server can hold."""
# What each text repeats. A letter is put before it.
CASES = {
    "Ordinary words": "a dull film, ",
    "Marks out of order": "\u0301\u0316",
    "Marks that decompose": "\u0f73\u0344",
    "Marks between soft hyphens": "\u0301\u00ad\u0316",
    "Half-width marks": "\uff9e\u0301",
    "Angle brackets": "<",
    "Tags that never close": '<a b="c" ',
    "One tag's attributes": " b=c",
    "Apostrophes": "'",
    "Letters and apostrophes": "'a",
    "Joiners": "\u200d",
    "Joined emoji": "\U0001f469\u200d",
    "Flags": "\U0001f1fa\U0001f1f8",
    "Hangul jamo": "\u1100",
    "Khmer conjuncts": "\u1780\u17d2",
    "The longest ligature": "\ufdfa",
    "One endless word": "a",
    "One endless accented word": "é",
}


def worst_cases(run: Run) -> Rows:
    """`predict` splits by the model's own version of the rules, and `split_words` by the latest."""
    ways = {"predict": contenders(run, [LINEAR])[LINEAR], "split_words": None}
    rows: Rows = {}
    for case, unit in CASES.items():
        start = " <a" if case == "One tag's attributes" else ""
        texts = [start + unit * (size // len(unit)) for size in SIZES]
        for way, contender in ways.items():
            _, seconds = in_fresh_process(within_limit, contender, texts, run.flags.worst_limit)
            figures = {k: 1000 * s for k, s in zip(("small_ms", "large_ms"), seconds, strict=False)}
            if len(seconds) == len(SIZES):
                figures["growth"] = seconds[1] / seconds[0]
            else:
                figures["stopped_at"] = run.flags.worst_limit
            rows[f"{case}; {way}"] = figures
    return rows
