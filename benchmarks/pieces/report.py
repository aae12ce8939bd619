from collections.abc import Mapping, Sequence

import numpy as np

from benchmarks.pieces.entries import PLAIN, STOCK
from benchmarks.table import markdown_table


def table(
    title: str, right: Mapping[str, Sequence[int]], speeds: Mapping[str, Sequence[float]]
) -> str:
    """The gap is from the first row, with the standard error of the paired difference."""
    first = np.array(next(iter(right.values())))
    rows: list[list[str]] = []
    for name, own in right.items():
        gaps = 100 * (own - first)
        gap = f"{gaps.mean():+.1f} ± {gaps.std() / len(gaps) ** 0.5:.1f}" if rows else ""
        rows.append([name, f"{100 * np.mean(own):.2f}", gap])
        if speeds:
            speed = np.median(speeds[name])
            spread = np.std(speeds[name]) / speed
            rows[-1].append(f"{speed:,.{int(speed < 100)}f} ± {spread:.0%}")
            rows[-1] += [f"{speed / np.median(speeds[each]):.1f}x" for each in (STOCK, PLAIN)]
    timed = ["Texts/s", "Over stock", "Over plain"] if speeds else []
    return markdown_table([f"{title}, {len(first):,} texts", "Accuracy", "Gap", *timed], rows)
