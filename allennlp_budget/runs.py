"""One training, from its records to a folder that loads. The command and the estimator share it."""

from dataclasses import replace
from pathlib import Path
from typing import IO

import msgspec

from allennlp_budget import __version__
from allennlp_budget.api import open_engine
from allennlp_budget.atomic import atomic_path
from allennlp_budget.errors import InputError
from allennlp_budget.extras import has_training_stack, need_training_stack
from allennlp_budget.fitting.linear_training import train_linear_model
from allennlp_budget.fitting.options import LINEAR_CONFIG, TrainOptions
from allennlp_budget.fitting.overrides import Config
from allennlp_budget.fitting.recipe import linear_settings_in
from allennlp_budget.fitting.run_folder import claimed
from allennlp_budget.fitting.split import Parts
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.exported import save_engine
from allennlp_budget.inference.locating import ARCHIVE, MODEL_FOLDER
from allennlp_budget.quiet import import_quietly
from allennlp_budget.schema.formats import NO_NAMES, ColumnNames
from allennlp_budget.schema.tasks import Task


def as_installed(options: TrainOptions) -> TrainOptions:
    """Give the options that this machine can train with, or say what it lacks.

    Without the extra `train`, the default model is the linear stage alone.
    """
    if options.is_linear or not (options.names_a_network or has_training_stack()):
        return replace(options, config=LINEAR_CONFIG)
    need_training_stack()
    if options.cuda_device >= 0:
        import torch

        if options.cuda_device >= (count := torch.cuda.device_count()):
            found = f"GPUs up to cuda:{count - 1}" if count else "no GPU"
            raise InputError(f"the device is {options.device}, but torch finds {found}")
    return options


def train_in(
    folder: Path,
    task: Task,
    parts: Parts,
    config: Config,
    columns: ColumnNames = NO_NAMES,
    progress: IO[str] | None = None,
) -> Engine:
    """Train, or go on with the same run where it stopped, and give the model as `load` opens it."""
    folder = folder.expanduser().resolve()
    if config.get("type") is None:
        return _train_linear(folder, task, parts, config, columns)
    config["model"].setdefault("columns", msgspec.to_builtins(columns))
    with claimed(folder, parts, config):
        if (folder / MODEL_FOLDER).exists():
            return open_engine(folder)
        import_quietly("components", "training")
        from allennlp_budget.components.archive import model_in
        from allennlp_budget.export.shipping import ship
        from allennlp_budget.training.run import train_network

        if (folder / ARCHIVE).exists():
            model = model_in(folder / ARCHIVE)
        else:
            model = train_network(folder, config, parts, progress).cpu().eval()
        is_shipped = ship(model, folder / MODEL_FOLDER, parts.valid)
        return open_engine(folder) if is_shipped else model.engine()


def _train_linear(
    folder: Path, task: Task, parts: Parts, config: Config, columns: ColumnNames
) -> Engine:
    settings = linear_settings_in(config)
    with claimed(folder, parts, config):
        if (folder / MODEL_FOLDER).exists():
            return open_engine(folder)
        model = replace(train_linear_model(task, parts, settings), columns=columns)
        with atomic_path(folder / MODEL_FOLDER) as scratch:
            save_engine(scratch, model, {}, {"version": __version__})
        return open_engine(folder)
