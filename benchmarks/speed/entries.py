"""The contenders on one data set. Each is made when it is first asked for."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import peers
from benchmarks.harness.contender import Contender
from benchmarks.harness.data import file_of
from benchmarks.harness.models import exported, trained_by_default
from benchmarks.harness.peers import FASTTEXT, TFIDF
from benchmarks.harness.run import Run
from benchmarks.words.plan import archive_of

STOCK_SPACY, STOCK = "Stock AllenNLP", "Stock AllenNLP, our tokenizer"
ARCHIVE, LINEAR = "Archive, budget 1", "Linear stage alone"
EXPORTS = {f"Export, budget {budget}": budget for budget in (1, 0.5, 0.3, 0.2, 0.1)}
AUTOS = {f"Auto, max drop {drop}": drop for drop in (0.15, 0.5, 1, 2)}
NETWORK, AUTO = "Export, budget 1", "Auto, max drop 0.5"
SAMPLE = 2048
"""The texts that are timed. They are also all that a slow contender is scored on."""


def archive(run: Run) -> Path:
    if run.data == "clinc150":  # The paper's recipes have none for it.
        train, valid = (file_of(run.cache, run.data, part) for part in ("train", "validation"))
        return trained_by_default(run.cache, run.data, run.seed, train, "--valid", valid)
    return archive_of(run.cache, run.data, "bcn", "ours", run.seed, with_we=True)


def contenders(run: Run, names: Iterable[str] | None = None) -> dict[str, Contender]:
    """All that the set has, or those of them that are among `names`."""
    valid = file_of(run.cache, run.data, "validation")

    def export(budget: Any, **options: Any) -> Contender:
        return Contender("ours", exported(run.cache, archive(run), valid, **options), budget)

    makers: dict[str, Callable[[], Contender]] = {
        STOCK_SPACY: lambda: Contender("stock_spacy", archive(run)),
        STOCK: lambda: Contender("stock", archive(run)),
        TFIDF: partial(peers.tfidf, run.cache, run.data),
        FASTTEXT: partial(peers.fasttext, run.cache, run.data),
        ARCHIVE: lambda: Contender("ours", archive(run), 1),
        **{name: partial(export, budget) for name, budget in EXPORTS.items()},
        # With any drop allowed, the cheapest policy is the linear stage alone.
        LINEAR: partial(export, "auto", max_drop=100),
        **{name: partial(export, "auto", max_drop=drop) for name, drop in AUTOS.items()},
    }
    if run.data == "clinc150":  # Its network is no BCN.
        del makers[STOCK_SPACY], makers[STOCK]
    return {name: make() for name, make in makers.items() if names is None or name in names}
