"""Accuracy against vocabulary size, for each way to choose the words (Chen et al., 2019)."""

from argparse import ArgumentParser
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean, geometric_mean

from benchmarks import ROOT
from benchmarks.harness.archives import metrics
from benchmarks.harness.data import TITLES
from benchmarks.harness.models import trained
from benchmarks.harness.plot import Points, plot
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run, Table, main
from benchmarks.harness.scores import over_seeds

GRID = [round(2 ** (half_steps / 2)) for half_steps in range(4, 27)]  # 4, 6, 8, ..., 8192
# A set's config, and the sizes that aggregation draws. Change these only on validation data.
SETS = {
    "ag_news": ("cnn", [512, 724, 10000]),
    "snips": ("attention_lstm", [10, 30, 100, 10000, 10000]),
    "atis": ("attention_lstm", [10, 30, 100, 10000, 10000]),
    "sick": ("esim", [100, 300, 10000]),
}
# A method's training, and the rankings by which that model's vocabulary is then cut.
METHODS: dict[str, tuple[str, list[str | None]]] = {
    "Random": ("plain", ["random_0", "random_1"]),
    "Frequency": ("plain", ["frequency"]),
    "TF-IDF": ("plain", ["tfidf"]),
    "L1 weights": ("plain", ["l1"]),
    "L1 × frequency": ("plain", ["l1_frequent"]),
    "Group lasso": ("group_lasso", ["group_lasso"]),
    "VVD": ("vvd", ["vvd"]),
    "VVD, aggregated": ("vvd_aggregated", ["vvd"]),
    "L1 × frequency, aggregated": ("l1_aggregated", ["l1_frequent"]),
    # None is the model's default ranking.
    "Worth": ("plain", [None]),
    "VVD, by length": ("vvd_by_length", [None]),
}
CHARTED = "Random", "Frequency", "TF-IDF", "Group lasso", "VVD", "VVD, aggregated", "Worth"
# On AG News. The authors give these only as plots, so they are rounded.
AUTHORS = {
    "Frequency": {"paper_vocab_3": 2300, "paper_vocab_5": 1400},
    "TF-IDF": {"paper_vocab_3": 2300, "paper_vocab_5": 1300},
    "VVD": {"paper_vocab_3": 1000, "paper_vocab_5": 670},
}
_PAPERS_VVD = "mix.vvd(1e-4) + { model+: { embedder+: { by_length: false } } }"


def rankings(curves: dict[str, dict[str, Points]], run: Run) -> Rows:
    """It also puts each charted method's mean curve into `curves`."""
    rows, lines = {}, curves.setdefault(TITLES[run.data], {})
    for method, (variant, names) in METHODS.items():
        found = [
            _metrics(run, variant, seed, vocab_ranking=name, vocab_sizes=GRID)
            for seed, name in product(run.seeds, names)
        ]
        rows[method] = {
            **over_seeds("accuracy", [100 * each["accuracy"] for each in found]),
            **over_seeds("auc", [each["vocab_auc"] for each in found]),
            **{f"vocab_{x}": geometric_mean(e[f"vocab@-{x}%"] for e in found) for x in (3, 5)},
            **(AUTHORS.get(method, {}) if run.data == "ag_news" else {}),
        }
        if method in CHARTED:
            lines[method] = [
                (n, 100 * fmean(e[f"vocab_accuracy@{n}"] for e in found)) for n in GRID
            ]
    return rows


def selectors(run: Run) -> Rows:
    """The rankings choose the words of each text, in place of the vocabulary."""
    rows, budgets = {}, [0.1, 0.2, 0.3, 0.5]
    for name in "vvd", "l1", "tfidf", "first", "random":
        found = [
            _metrics(run, "vvd", s, selector=name, budgets=budgets, vocab_sizes=[])
            for s in run.seeds
        ]
        for b in budgets:
            rows[f"{name}; budget {b}"] = {
                "accuracy": 100 * fmean(e[f"accuracy@{b}"] for e in found)
            }
    return rows


def _metrics(run: Run, variant: str, seed: int, **settings: object) -> dict[str, float]:
    archive = _archive(run, variant, seed)
    name = f"{settings.get('vocab_ranking')} {settings.get('selector')} {run.part}"
    data = f"{run.data}:{run.part}"
    measure = partial(metrics, archive, data, run.flags.cuda_device, **settings)
    return dict(run.cache.score(name, measure, archive))


def _archive(run: Run, variant: str, seed: int) -> Path:
    config, sizes = SETS[run.data]
    draws = (f"random_{n}: {{ type: 'random_ranking', seed: {2 * seed + n} }}" for n in (0, 1))
    aggregated = f"mix.aggregated({sizes})"
    mixin = {
        "plain": f"{{ model+: {{ selectors+: {{ {', '.join(draws)} }} }} }}",
        "group_lasso": "mix.group_lasso(1e-4)",
        "vvd": _PAPERS_VVD,
        "vvd_by_length": "mix.vvd(1e-4)",
        "vvd_aggregated": f"{_PAPERS_VVD} + {aggregated}",
        "l1_aggregated": f"{aggregated} + {{ model+: {{ vocab_ranking: 'l1_frequent' }} }}",
    }[variant]
    snippet = (
        f"local mix = import 'vvd.libsonnet'; (import '{config}.libsonnet') + {mixin} + "
        f"{{ train_data_path: '{run.data}:train', "
        f"trainer+: {{ cuda_device: {run.flags.cuda_device} }} }}"
    )
    return trained(run.cache, f"{run.data}-{config}-{variant}", snippet, seed)


if __name__ == "__main__":
    drawn: dict[str, dict[str, Points]] = {}
    tables = {
        "rankings": Table(partial(rankings, drawn), list(SETS), [1, 2, 3]),
        "selectors": Table(selectors, ["ag_news"], [1, 2, 3]),
    }
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--cuda-device", type=int, default=-1, help="train and score on this GPU")
    flags = main("vocabulary", tables, parser)
    if drawn:
        is_for_docs = len(drawn) == len(SETS) and flags.part == "test" and not flags.results
        folder = ROOT / "docs" if is_for_docs else flags.cache
        plot(folder / "vocabulary-curves.png", drawn, "Words known")
