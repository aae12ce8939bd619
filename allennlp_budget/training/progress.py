"""One progress bar for all of training's phases, after one for each slow step before them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

from allennlp.common.tqdm import Tqdm
from allennlp.training import GradientDescentTrainer, TrainerCallback
from tqdm import tqdm

from allennlp_budget.training.schedule import AUTO

_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left"


class _Bar:
    """A phase's share of the bar is roughly the share of the words that it will read."""

    def __init__(self, settings: dict[str, Any], run: Path, file: IO[str]) -> None:
        def epochs(key: str) -> int:
            given = (settings.get(key) or {}).get("num_epochs", 0)
            return 2 if given == AUTO else int(given)

        self._phases = {
            run / "selectors" / name: ("Selector", 0.6 * epochs("selector_trainer"))
            for name, selector in (settings["model"].get("selectors") or {}).items()
            if selector.get("type") in ("word_embedding", "rcnn")
        }
        self._phases[run / "warm_start"] = "Whole texts", epochs("warm_start_trainer")
        self._phases[run] = "Classifier", 0.6 * epochs("trainer")
        self._file = file
        self._tqdm: Any = None
        print("Preparing", file=file, flush=True)

    def line(self, title: str, total: float, done: float) -> Any:
        """Its clock starts now, so neither an earlier run's work nor loading sways the estimate.

        It shows once there is one.
        """
        line = tqdm(
            desc=title,
            total=total,
            initial=done,
            file=self._file,
            bar_format=_FORMAT,
            mininterval=0.2 if self._file.isatty() else 10,
            miniters=1e-9,
            delay=1e-3,
            position=0,
            smoothing=0,
        )
        line.delay = 0  # Or a quick one would never show, even as it closes.
        return line

    def close(self) -> None:
        if self._tqdm is not None:
            self._tqdm.close()

    def move_to(self, folder: Path, done: float) -> None:
        if folder not in self._phases:
            return
        title, work = self._phases[folder]
        earlier = list(self._phases.values())[: list(self._phases).index(folder)]
        total = sum(each for _, each in self._phases.values()) or 1
        position = min(total, sum(each for _, each in earlier) + work * min(1, done))
        if self._tqdm is None:
            self._tqdm = self.line(title, total, position)
        self._tqdm.set_description_str(title, refresh=False)
        self._tqdm.update(position - self._tqdm.n)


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


@contextmanager
def counted(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar of its own for a slow step. Tell it the count so far, from the start on."""
    lines: list[Any] = []

    def report(done: int) -> None:
        if not lines:
            bar = _BAR.get()
            own = bar.line(title, total, done) if bar else None
            lines.append(Tqdm.tqdm(desc=title, total=total, initial=done) if own is None else own)
        lines[0].update(done - lines[0].n)

    try:
        yield report
    finally:
        for line in lines:
            line.close()


@contextmanager
def progress_bar(settings: dict[str, Any], run: Path, file: IO[str] | None) -> Iterator[None]:
    bar = None if file is None else _Bar(settings, run, file)
    token = _BAR.set(bar)
    try:
        yield
    finally:
        _BAR.reset(token)
        if bar:
            bar.close()
