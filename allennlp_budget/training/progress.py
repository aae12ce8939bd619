"""One progress bar for all of training's phases."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

from allennlp.training import GradientDescentTrainer, TrainerCallback
from tqdm import tqdm

_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left"


class _Bar:
    """A phase's share of the bar is roughly the share of the words that it will read."""

    def __init__(self, settings: dict[str, Any], run: Path, file: IO[str]) -> None:
        def epochs(key: str) -> int:
            return int((settings.get(key) or {}).get("num_epochs", 0))

        self._phases = {
            run / "selectors" / name: ("Selector", 0.6 * epochs("selector_trainer"))
            for name, selector in (settings["model"].get("selectors") or {}).items()
            if selector.get("type") in ("word_embedding", "rcnn")
        }
        self._phases[run / "warm_start"] = "Whole texts", epochs("warm_start_trainer")
        self._phases[run] = "Classifier", 0.6 * epochs("trainer")
        self.tqdm = tqdm(
            desc="Preparing",
            total=sum(work for _, work in self._phases.values()) or 1,
            file=file,
            bar_format=_FORMAT,
            mininterval=0.2 if file.isatty() else 10,
            smoothing=0,
        )

    def move_to(self, folder: Path, done: float) -> None:
        if folder not in self._phases:
            return
        title, work = self._phases[folder]
        earlier = list(self._phases.values())[: list(self._phases).index(folder)]
        position = min(self.tqdm.total, sum(each for _, each in earlier) + work * min(1, done))
        self.tqdm.set_description_str(title, refresh=False)
        if not self.tqdm.n:  # What an earlier run did must not count towards this one's speed.
            self.tqdm.n = self.tqdm.initial = self.tqdm.last_print_n = position
        self.tqdm.update(position - self.tqdm.n)


_BAR: ContextVar[_Bar | None] = ContextVar("bar", default=None)


@TrainerCallback.register("budget_progress")
class Progress(TrainerCallback):
    """Moves the bar of `allennlp-budget train`. Under `allennlp train` it does nothing."""

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        self._batches = len(trainer.data_loader) * trainer._num_epochs if _BAR.get() else 0

    def on_batch(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        if bar := _BAR.get():
            done = trainer._total_batches_completed / max(1, self._batches)
            bar.move_to(Path(self.serialization_dir), done)


def note_labelled(texts: int) -> None:
    if bar := _BAR.get():
        bar.tqdm.set_description_str(f"The model has labelled {texts:,} texts")


@contextmanager
def progress_bar(settings: dict[str, Any], run: Path, file: IO[str] | None) -> Iterator[None]:
    bar = None if file is None else _Bar(settings, run, file)
    token = _BAR.set(bar)
    try:
        yield
    finally:
        _BAR.reset(token)
        if bar:
            bar.tqdm.close()
