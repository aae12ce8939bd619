"""The two networks that learn to skip."""

from benchmarks.harness.run import Run
from benchmarks.words.entries import Entry, Training
from benchmarks.words.glove import with_glove
from benchmarks.words.published import published

# Words to a reading, the longest jump, and the most jumps.
_JUMPS = {"sst": (8, 4, 2), "imdb": (80, 40, 8), "ag_news": (16, 10, 2)}


def fast_readers(run: Run) -> dict[str, Entry]:
    def entry(method: str, name: str, mixin: str) -> Entry:
        # On reviews a pass in Python takes minutes, and one is enough.
        once = "{ trainer+: { num_epochs: 1 } }" if run.data == "imdb" else "{}"
        parts = (
            "(import 'lstm_dag.jsonnet')",
            f"recipes.{run.data}",
            mixin,
            once,
            with_glove(run.cache),
        )
        training = Training(name, " + ".join(parts))
        return Entry(training, skips=True, paper=published(run.data, "lstm", method))

    jump = entry("LSTM-Jump", "jump", f"recipes.lstm_jump{_JUMPS[run.data]}")
    return {"LSTM-Jump": jump, "Skim-RNN": entry("Skim-RNN", "skim", "recipes.skim_rnn()")}
