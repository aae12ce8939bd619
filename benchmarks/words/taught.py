"""How accurate a small network gets with all the help that two cores allow, and with none."""

import json

from benchmarks.harness.run import Run
from benchmarks.words.entries import Entry, Training
from benchmarks.words.methods import BUDGETS
from benchmarks.words.schedules import as_shipped

_VECTORS = {
    "type": "encoder",
    "model_name": "sentence-transformers/all-MiniLM-L6-v2",
    "new_words": 10_000,
}
# Change these only on validation data.
_LARGER = (
    "recipes.without_we + { model+: { encoder+: { hidden_size: 64 }, word_dropout: 0.1, "
    "embedding_dropout: 0.3, embedder+: { embedding_dim: 160 }, budgets: [0.2, 0.5] }, "
    "warm_start_trainer+: { num_epochs: 2, optimizer+: { lr: 2e-3 } } }"
)


def trainings(run: Run) -> tuple[Training, Training]:
    """Without the help, and with it."""
    larger = f"(import 'lstm_dag.jsonnet') + recipes.{run.data} + {_LARGER}"
    helps = f"recipes.in_context + recipes.joined + {json.dumps({'vectors': _VECTORS})}"
    plain = Training("plain", f"{larger} + recipes.untaught")
    return plain, Training("taught", f"{larger} + {helps}", validates=True)


def taught(run: Run) -> dict[str, Entry]:
    plain, helped = trainings(run)
    rows: dict[str, Entry] = {}
    for budget in 1, BUDGETS[run.data]:
        own = {"budget": budget}
        entries = {
            "Plain, without aggregation": Entry(plain, own, is_warm=True),
            "Plain": Entry(plain, own),
            "Taught": Entry(helped, own | {"alone": True}),
            "Taught, joined": Entry(helped, own),
        }
        if run.data == "imdb":
            entries["`bcn_dag`"] = Entry(as_shipped(run, "bcn_dag"), own)
        rows |= {f"{name}; budget {budget}": entry for name, entry in entries.items()}
    return rows


def selectors(run: Run) -> dict[str, Entry]:
    """What a fifth of a review is worth, by who chooses it."""
    shipped, rows = as_shipped(run, "bcn_dag"), {}
    common = {"vocab_size": 5000, "vocab_ranking": "frequency"}
    for name in "words", "we", "context":
        own = {"budget": 0.2, "selector": name}
        rows[f"`{name}`; Aggregated"] = Entry(shipped, own)
        if name != "context":
            rows[f"`{name}`; Before aggregation"] = Entry(shipped, own, is_warm=True)
            rows[f"`{name}`; Aggregated, 5,000 commonest words"] = Entry(shipped, own | common)
    return rows
