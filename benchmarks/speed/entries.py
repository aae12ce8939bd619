"""The contenders on one data set. Each is made when it is first asked for."""

from collections.abc import Callable, Iterable
from functools import partial

from benchmarks.harness import peers
from benchmarks.harness.contender import Contender
from benchmarks.harness.default import default_export, default_model
from benchmarks.harness.peers import FASTTEXT, TFIDF
from benchmarks.harness.run import Run

STOCK_SPACY, STOCK = "Stock AllenNLP", "Stock AllenNLP, our tokenizer"
ARCHIVE, LINEAR = "Archive, budget 1", "Linear stage alone"
EXPORTS = {f"Export, budget {budget}": budget for budget in (1, 0.5, 0.2, 0.1)}
AUTOS = {f"Auto, max drop {drop}": drop for drop in (0, 0.5, 1, 2)}
NETWORK, AUTO = "Export, budget 1", "Auto, max drop 0.5"
SAMPLE = 2048
"""The texts that are timed. They are also all that a slow contender is scored on."""


def contenders(run: Run, names: Iterable[str] | None = None) -> dict[str, Contender]:
    """All that the set has, or those of them that are among `names`."""

    def export(budget: float | str, max_drop: float | None = None) -> Contender:
        return Contender("ours", default_export(run), budget, max_drop=max_drop)

    makers: dict[str, Callable[[], Contender]] = {
        STOCK_SPACY: lambda: Contender("stock_spacy", default_model(run)),
        STOCK: lambda: Contender("stock", default_model(run)),
        TFIDF: partial(peers.tfidf, run.cache, run.data),
        FASTTEXT: partial(peers.fasttext, run.cache, run.data),
        ARCHIVE: lambda: Contender("ours", default_model(run), 1),
        **{name: partial(export, budget) for name, budget in EXPORTS.items()},
        **{name: partial(export, "auto", drop) for name, drop in AUTOS.items()},
        # With any drop allowed, the cheapest policy is the linear stage alone.
        LINEAR: partial(export, "auto", 100),
    }
    if run.data != "imdb":  # Only so large a corpus gets a BCN.
        del makers[STOCK_SPACY], makers[STOCK]
    return {name: make() for name, make in makers.items() if names is None or name in names}
