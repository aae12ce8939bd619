"""What each part of the LSTM's recipe is worth on SST-2, with no pretrained vectors."""

from benchmarks.harness.run import Run
from benchmarks.words.entries import Entry, Training

_ADAM = "{ type: 'adam', lr: 2e-3 }"
_CHANGES = {
    "As shipped": "{}",
    "With plain Adam": (
        f"{{ warm_start_trainer+: {{ optimizer: {_ADAM} }}, "
        f"trainer+: {{ optimizer: {_ADAM} {{ lr: 1e-3 }} }} }}"
    ),
    "With 32 units": "{ model+: { encoder+: { hidden_size: 32 } } }",
}


def recipe(run: Run) -> dict[str, Entry]:
    shipped = f"(import 'lstm_dag.jsonnet') + recipes.{run.data} + recipes.without_we"
    return {
        name: Entry(Training(f"recipe-{number}", f"{shipped} + {change}"))
        for number, (name, change) in enumerate(_CHANGES.items())
    }
