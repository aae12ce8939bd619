"""Our archives and exports, made by the commands that a user would run."""

import shutil
import subprocess
import sys
from pathlib import Path

import _jsonnet

from allennlp_budget.inference.locating import MODEL_FOLDER
from benchmarks import ROOT
from benchmarks.harness.cache import Cache
from benchmarks.harness.timing import COMMAND

ARCHIVE = "model.tar.gz"
WARM_START = "warm_start.tar.gz"
"""Beside an archive: its model as it was after whole texts, and before any fragment."""
ANSWERS = "taught.jsonl"
"""Beside a transformer's archive: the texts that its student had, with its probabilities."""
ALLENNLP_TRAIN = (
    *(sys.executable, "-m", "allennlp", "train", "--file-friendly-logging"),
    *("--include-package", "allennlp_budget.plugin"),
)


def write_config(path: Path, snippet: str) -> Path:
    """`snippet` is Jsonnet that may import the shipped configs."""
    config = _jsonnet.evaluate_snippet(str(ROOT / "training_configs/benchmark.jsonnet"), snippet)
    path.write_text(config, encoding="utf-8")
    return path


def trained(cache: Cache, name: str, snippet: str, seed: int) -> Path:
    """Train with `allennlp train`, and keep the last epoch."""
    name = f"{name}-{seed}"

    def make(folder: Path) -> None:
        from allennlp_budget.training.archiving import archive_run

        run = _unfinished(cache, name)
        own = f"{snippet} + {{ random_seed: {seed}, validation_data_path: null }}"
        config = write_config(run.with_name(f"{name}.json"), own)
        start = "--recover" if (run / "config.json").exists() else "--force"
        _logged(cache, name, *ALLENNLP_TRAIN, config, "-s", run, start)
        folder.mkdir()
        if (run / "warm_start").exists():
            (run / ARCHIVE).replace(folder / ARCHIVE)
            Path(archive_run(run, "warm_start/finished.th")).replace(folder / WARM_START)
            (folder / ARCHIVE).replace(run / ARCHIVE)
        _keep(run, folder)

    return cache.file("archives", name, make) / ARCHIVE


def trained_by_default(cache: Cache, name: str, seed: int, *args: object) -> Path:
    """By `allennlp-budget train`, which chooses the config."""
    name = f"{name}-default-{seed}"

    def make(folder: Path) -> None:
        run = _unfinished(cache, name)
        _logged(cache, name, *COMMAND, "train", *args, "--seed", seed, "-o", run)
        folder.mkdir()
        if (run / MODEL_FOLDER).exists():
            (run / MODEL_FOLDER).replace(folder / MODEL_FOLDER)
        _keep(run, folder)

    return cache.file("archives", name, make) / ARCHIVE


def exported(cache: Cache, archive: Path, valid: Path | None = None, **options: object) -> Path:
    """`options` are the flags of `allennlp-budget export`, with underscores."""
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    flags = [each.removesuffix("=True") for each in flags]
    name = " ".join([archive.parent.name, archive.name.partition(".")[0], *flags])
    command = *COMMAND, "export", archive, *flags, *(["--valid", valid] if valid else [])
    return cache.file(
        "exports", name, lambda to: _logged(cache, name, *command, "-o", to), [archive]
    )


def _unfinished(cache: Cache, name: str) -> Path:
    """A run's folder outlives an interruption, so that the training goes on from there."""
    (cache.folder / "unfinished").mkdir(parents=True, exist_ok=True)
    return cache.folder / "unfinished" / name


def _keep(run: Path, folder: Path) -> None:
    (run / ARCHIVE).replace(folder / ARCHIVE)
    if (run / "student" / ANSWERS).exists():
        (run / "student" / ANSWERS).replace(folder / ANSWERS)
    shutil.rmtree(run)


def _logged(cache: Cache, name: str, *command: object) -> None:
    log = cache.folder / "logs" / f"{name.replace(' ', '')}.log"
    log.parent.mkdir(exist_ok=True)
    print(f"Making {name}", file=sys.stderr)
    with log.open("ab") as file:
        if subprocess.run(list(map(str, command)), stdout=file, stderr=file, cwd=ROOT).returncode:
            raise SystemExit(f"Could not make {name}; see {log}")
