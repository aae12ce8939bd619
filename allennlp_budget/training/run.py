"""A network's training under `allennlp-budget train`, in the run's folder."""

import copy
import json
import logging
import re
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import IO

from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.meta import META_NAME, Meta
from allennlp.common.util import prepare_environment
from allennlp.models.archival import CONFIG_NAME

from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.models.budgeted import BudgetedModel
from allennlp_budget.errors import InputError, is_out_of_memory
from allennlp_budget.evaluation.seen import TRAIN, VALID
from allennlp_budget.fitting.overrides import Config
from allennlp_budget.fitting.recipe import TRAINERS
from allennlp_budget.fitting.run_folder import LOG, METRICS, UNFINISHED, UNLABELLED, release
from allennlp_budget.fitting.split import Parts
from allennlp_budget.inference.locating import ARCHIVE
from allennlp_budget.training.archiving import archive_run
from allennlp_budget.training.progress import progress_bar


def train_network(
    folder: Path, config: Config, parts: Parts, progress: IO[str] | None
) -> BudgetedModel:
    """Train, or go on where an earlier call stopped, and leave the archive in `folder`."""
    config = _completed(config, folder, parts)
    run = folder / UNFINISHED
    try:
        with progress_bar(config, run, progress), _logging_to(folder / LOG):
            model = _train(run, config, parts)
    except Exception as error:
        if not _has_learned(run):
            shutil.rmtree(run, ignore_errors=True)
            release(folder)
        raise _explained(error, folder) from error
    (run / METRICS).replace(folder / METRICS)
    (run / ARCHIVE).replace(folder / ARCHIVE)
    shutil.rmtree(run)
    return model


def _completed(given: Config, folder: Path, parts: Parts) -> Config:
    """Give the config with the data's paths, and with the callback that moves the bar."""
    config = copy.deepcopy(given)
    config["train_data_path"] = str(folder / TRAIN)
    validates = parts.valid and not parts.is_cross_validated
    config["validation_data_path"] = str(folder / VALID) if validates else None
    if parts.unlabelled:
        config["unlabelled_data_path"] = str(folder / UNLABELLED)
    for section in config, config.get("student_training") or {}:
        for trainer in filter(None, map(section.get, TRAINERS)):
            trainer["callbacks"] = [*trainer.get("callbacks", []), {"type": "budget_progress"}]
    return config


def _train(run: Path, config: Config, parts: Parts) -> BudgetedModel:
    """Do as `allennlp train` would, but with the records at hand and not read again."""
    run.mkdir(exist_ok=True)
    with atomic_path(run / CONFIG_NAME) as scratch:
        scratch.write_text(json.dumps(config), encoding="utf-8")
    Meta.new().to_file(run / META_NAME)
    params = Params(copy.deepcopy(config))
    archived = params.pop("include_in_archive", None)
    prepare_environment(params)
    training = TrainModel.from_params(params, serialization_dir=str(run), given_parts=parts)
    training.finish(training.run())
    archive_run(run, include_in_archive=archived)
    assert isinstance(training.model, BudgetedModel)
    return training.model


def _has_learned(run: Path) -> bool:
    """Say whether the run holds anything slow that the same command could go on from."""
    patterns = "model_state_*", "model_labelled/*", "states/*/*.npz"
    return any(path.stat().st_size for pattern in patterns for path in run.rglob(pattern))


def _explained(error: Exception, folder: Path) -> Exception:
    """Give the error in a form that the command can show in one line."""
    if isinstance(error, OSError) and error.errno:
        error.filename = error.filename or str(folder)
    if isinstance(error, InputError | OSError) or is_out_of_memory(error):
        return error
    if re.search("unexpected pos|file write failed", str(error)):  # Torch hides the cause.
        return InputError(
            f"{folder}: a checkpoint could not be written; the disk is full, or limits a file's "
            "size. Make room, and run the same command again"
        )
    cause = str(error).strip().partition("\n")[0][:300] or type(error).__name__
    return InputError(f"training failed: {cause} (see {folder / LOG})")


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    """Send all that AllenNLP logs and prints to a file, and none of it to the caller's handlers."""
    root = logging.getLogger()
    handlers, level = root.handlers, root.level
    with (
        path.open("a", encoding="utf-8", errors="backslashreplace") as log,
        redirect_stdout(log),
        redirect_stderr(log),
        warnings.catch_warnings(),
    ):
        handler = logging.StreamHandler(log)
        handler.setFormatter(
            logging.Formatter("%(asctime)s - %(levelname)s - %(name)s - %(message)s")
        )
        root.handlers = [handler]
        root.setLevel(logging.INFO)
        try:
            yield
        except Exception:
            logging.getLogger(__name__).exception("Training failed")
            raise
        finally:
            root.handlers = handlers
            root.setLevel(level)
