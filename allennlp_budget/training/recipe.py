"""A shipped config, pointed at the user's data and fitted to its size."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import _jsonnet

from allennlp_budget.core.words import split_words
from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.labels import CLASSIFICATION, REGRESSION
from allennlp_budget.schema.records import Record, is_pair, texts_of
from allennlp_budget.training.shipped import config_path, configs_folder

TRAINERS = "selector_trainer", "warm_start_trainer", "trainer"
_SAMPLE = 500
# On a smaller corpus BCN learns its texts by heart, and validates worse than the CNN.
_WORDS_FOR_BCN = 2_000_000


@dataclass(frozen=True)
class TrainOptions:
    config: str | None = None
    seed: int = 13
    device: str = "cpu"
    vectors: str | None = None
    overrides: dict[str, Any] = field(default_factory=dict)
    encoder: str | None = None
    """A Hugging Face model to fine-tune."""
    classifier: str | None = None
    """One that is fine-tuned already."""
    labels: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**32:
            raise InputError(f"the seed must be from 0 to {2**32 - 1}, not {self.seed}")
        kind, _, number = self.device.partition(":")
        if self.device != "cpu" and not (kind == "cuda" and (number or "0").isdecimal()):
            raise InputError(f"the device must be cpu, cuda or cuda:N, not {shown(self.device)}")
        if not isinstance(self.overrides, dict):
            raise InputError(f"overrides must be a dict, not {shown(self.overrides)}")
        if self.config is not None:
            config_path(self.config)
        if self.labels is not None and self.classifier is None:
            raise InputError("--labels renames the labels of a --classifier; name one")

    @property
    def config_name(self) -> str | None:
        implied = "fine_tuned" if self.classifier else "transformer_dag" if self.encoder else None
        return self.config or implied

    @property
    def cuda_device(self) -> int:
        return -1 if self.device == "cpu" else int(self.device.partition(":")[2] or 0)


def settings_for(train: Sequence[Record], choices: TrainOptions) -> dict[str, Any]:
    """Everything but the data's paths. A config that the user names keeps its own sizes."""
    base, snippet = _config_for(train, choices.config_name)
    try:
        settings: dict[str, Any] = json.loads(_jsonnet.evaluate_snippet("train", snippet))
    except RuntimeError as error:
        raise InputError(f"{base}: {str(error).splitlines()[0]}") from None
    if settings.get("type") != "data_aggregation":
        raise InputError(
            f'{base}: its "type" must be "data_aggregation", as in the shipped configs'
        )

    # Whatever format the config was written for, the data now comes as our own JSON Lines.
    task = REGRESSION if isinstance(train[0].get("label"), dict) else CLASSIFICATION
    reader = {"type": "labelled_texts", "task": task}
    if settings["dataset_reader"].get("type") in ("all_fragments", "sampled_fragments"):
        settings["dataset_reader"]["base_reader"] = reader
    else:
        settings["dataset_reader"] = reader
    for key in "validation_dataset_reader", "test_data_path", "evaluate_on_test":
        settings.pop(key, None)
    trainer = settings["trainer"]
    if (task == REGRESSION) != ("mse" in str(trainer.get("validation_metric"))):
        trainer["validation_metric"] = "-mean_mse" if task == REGRESSION else "+mean_accuracy"
    trainer["cuda_device"] = choices.cuda_device
    settings |= dict.fromkeys(["random_seed", "numpy_seed", "pytorch_seed"], choices.seed)
    if choices.vectors is not None:
        is_file = Path(choices.vectors).expanduser().exists()
        settings["vectors"] = (
            str(Path(choices.vectors).expanduser().resolve()) if is_file else choices.vectors
        )
    for each in filter(None, map(settings.get, TRAINERS)):
        each["checkpointer"] = {"type": "atomic", "save_every_num_seconds": 60} | each.get(
            "checkpointer", {}
        )
    _set_transformer(settings, train[0], choices, base)
    if "distributed" in _overridden(settings, choices.overrides):
        raise InputError('"distributed" needs `allennlp train`; see docs/deployment.md')
    return settings


def _set_transformer(
    settings: dict[str, Any], first: Record, choices: TrainOptions, base: Path
) -> None:
    model = settings["model"]
    kinds = {"budget_transformer": choices.encoder, "budget_fine_tuned": choices.classifier}
    for kind, name in kinds.items():
        if name is not None and model.get("type") != kind:
            raise InputError(f"{base}: its model must be a {shown(kind)} to take {shown(name)}")
        if name is not None:
            path = Path(name).expanduser()
            model["model_name"] = str(path.resolve()) if path.exists() else name
    if model.get("type") in kinds:
        model["pairs"] = is_pair(first)
    if model.get("type") == "budget_fine_tuned":
        settings["labels_from_model"] = "label" not in first
        model |= {"labels": list(choices.labels)} if choices.labels else {}


def _config_for(train: Sequence[Record], named: str | None) -> tuple[Path, str]:
    """The config's file, and the Jsonnet that applies it."""
    if named is not None:
        return config_path(named), f"import {json.dumps(str(config_path(named)))}"
    sample = [text for record in train[:_SAMPLE] for text in texts_of(record)]
    words = fmean(len(split_words(text[:20_000])) for text in sample)
    single = "cnn_dag" if len(train) * words < _WORDS_FOR_BCN else "bcn_dag"
    base = configs_folder() / f"{'esim_dag' if is_pair(train[0]) else single}.jsonnet"
    own, recipes = (json.dumps(str(each)) for each in (base, base.with_name("recipes.libsonnet")))
    return base, f"(import {own}) + (import {recipes}).sized_for({len(train)}, {words:.0f})"


def _overridden(settings: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    for key, value in overrides.items():
        *parents, last = key.split(".")
        section = settings
        for name in parents:
            section = section.get(name)  # type: ignore[assignment]
            if not isinstance(section, dict):
                raise InputError(f"the override {shown(key)} names no section {shown(name)}")
        section[last] = value
    return settings
