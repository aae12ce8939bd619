"""The contenders on one data set. Each is made when it is first asked for."""

from collections.abc import Callable, Iterable
from functools import partial

from benchmarks.harness import peers
from benchmarks.harness.contender import Contender
from benchmarks.harness.default import default_folder, default_model, few_rows_folder
from benchmarks.harness.peers import FASTTEXT, TFIDF
from benchmarks.harness.run import Run

OURS, ARCHIVE, LINEAR = "Ours, no settings", "Ours, from the archive", "Linear stage alone"
SPLIT = "fastText, on split lines"
AUTO = "Auto, max drop 1"
FEW_OURS, FEW_FASTTEXT = "From 500 rows: ours", "From 500 rows: fastText"
SAMPLE = 2048
"""The number of the texts that are timed."""


def contenders(run: Run, names: Iterable[str]) -> dict[str, Contender]:
    """Give those that have these names."""

    def ours(budget: float | None = None, max_drop: float | None = None) -> Contender:
        return Contender("ours", default_folder(run), budget, max_drop=max_drop)

    fasttext = partial(peers.fasttext, run.cache, run.data)
    makers: dict[str, Callable[[], Contender]] = {
        TFIDF: partial(peers.tfidf, run.cache, run.data),
        FASTTEXT: fasttext,
        SPLIT: lambda: Contender("fasttext_on_split_lines", fasttext().path),
        OURS: ours,
        ARCHIVE: lambda: Contender("ours", default_model(run)),
        **{f"Budget {budget}": partial(ours, budget) for budget in (0.5, 0.2)},
        AUTO: partial(ours, max_drop=1),
        # With any drop allowed, the cheapest policy is the linear stage alone.
        LINEAR: partial(ours, max_drop=100),
        FEW_FASTTEXT: partial(fasttext, has_few_rows=True),
        FEW_OURS: lambda: Contender("ours", few_rows_folder(run)),
    }
    return {name: makers[name]() for name in names}
