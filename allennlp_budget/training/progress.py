"""One progress bar for all of a model's phases, and one for each slow step around them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

from allennlp.common.tqdm import Tqdm
from allennlp.training import GradientDescentTrainer, TrainerCallback
from tqdm import tqdm

from allennlp_budget.fitting.schedule import AUTO

_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left"


class _Bar:
    """A phase's share of the bar is roughly the share of the words that it will read."""

    def __init__(self, settings: dict[str, Any], run: Path, file: IO[str]) -> None:
        student = settings.get("student_training") or {}
        self._models = [
            _phases(settings, run, "Whole texts", "Classifier"),
            _phases(student, run / "student", "The student", "The student"),
        ]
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
        self._tqdm = None

    def move_to(self, folder: Path, done: float) -> None:
        phases = next((each for each in self._models if folder in each), None)
        if phases is None:
            return
        title, work = phases[folder]
        earlier = list(phases.values())[: list(phases).index(folder)]
        total = sum(each for _, each in phases.values()) or 1
        position = min(total, sum(each for _, each in earlier) + work * min(1, done))
        if self._tqdm is None:
            self._tqdm = self.line(title, total, position)
        self._tqdm.set_description_str(title, refresh=False)
        self._tqdm.update(position - self._tqdm.n)


def _phases(
    settings: dict[str, Any], run: Path, warm_title: str, title: str
) -> dict[Path, tuple[str, float]]:
    def epochs(key: str) -> int:
        given = settings[key].get("num_epochs", AUTO) if settings.get(key) else 0
        return 2 if given == AUTO else int(given)

    return {
        run / "selectors" / name: ("Selector", 0.6 * epochs("selector_trainer"))
        for name, selector in (settings.get("model", {}).get("selectors") or {}).items()
        if selector.get("type") in ("word_embedding", "rcnn")
    } | {
        run / "warm_start": (warm_title, epochs("warm_start_trainer")),
        run: (title, 0.6 * epochs("trainer")),
    }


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
            if bar := _BAR.get():
                bar.close()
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
