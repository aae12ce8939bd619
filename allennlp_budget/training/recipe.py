"""What the recipe must know of the data and the flags. for_data.libsonnet is the recipe itself."""

import json
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import _jsonnet

from allennlp_budget.core.words import split_words
from allennlp_budget.errors import InputError, shown
from allennlp_budget.fitting.split import Parts
from allennlp_budget.schema.tasks import Task
from allennlp_budget.training.shipped import config_path, configs_folder

_SAMPLE = 500
# What AllenNLP takes a trainer, a data loader and a vocabulary for, if they name no type.
_DEFAULT_TYPES = "gradient_descent", "multiprocess", "from_instances"

Config = dict[str, Any]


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
    is_frozen: bool = False
    """Whether `encoder` only teaches, and is not fine-tuned."""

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
        if self.is_frozen and self.encoder is None:
            raise InputError("--frozen is for an --encoder; name one")

    @property
    def is_transformer(self) -> bool:
        return self.classifier is not None or (self.encoder is not None and not self.is_frozen)

    @property
    def has_join(self) -> bool:
        return self.is_frozen or (self.config is None and not self.is_transformer)


def config_for(task: Task, parts: Parts, options: TrainOptions) -> Config:
    """Everything but the data's paths."""
    train = parts.train
    if options.is_frozen and (task.pairs or not task.has_classes):
        raise InputError(
            "--frozen is for classes of single texts; without it, the encoder is tuned"
        )
    sample = [text for record in train[:_SAMPLE] for text in record.texts]
    data = {
        "rows": len(train),
        "unlabelled": len(parts.unlabelled),
        "words": round(fmean(len(split_words(text[:20_000])) for text in sample)),
        "is_labelled": train[0].label is not None,
        **{"task": task.kind, "pairs": task.pairs, "metric": task.metric, "sign": task.sign},
    }
    flags = {
        "seed": options.seed,
        "frozen": options.is_frozen,
        "cuda_device": -1 if options.device == "cpu" else int(options.device[5:] or 0),
        "labels": list(options.labels) if options.labels else None,
        **{key: _located(getattr(options, key)) for key in ("vectors", "encoder", "classifier")},
    }
    codes = {"data": json.dumps(data), "flags": json.dumps(flags)}
    source = recipe = configs_folder() / "for_data.libsonnet"
    if options.config is not None:
        source = config_path(options.config)
        codes["named"] = f"import {json.dumps(str(source))}"
    try:
        config: Config = json.loads(_jsonnet.evaluate_file(str(recipe), tla_codes=codes))
    except RuntimeError as error:
        cause = str(error).splitlines()[0].removeprefix("RUNTIME ERROR: ")
        raise InputError(f"{source}: {cause}") from None
    tuned = None if options.is_frozen else options.encoder
    kinds = {"budget_transformer": tuned, "budget_fine_tuned": options.classifier}
    for kind, name in kinds.items():
        if name is not None and config["model"].get("type") != kind:
            raise InputError(f"{source}: its model must be a {shown(kind)} to take {shown(name)}")
    _merge(config, options.overrides)
    if "distributed" in config:
        raise InputError('"distributed" needs `allennlp train`; see docs/deployment.md')
    return config


def _located(name: str | None) -> str | None:
    """A local file's or folder's whole path. Any other name stays as it is."""
    path = None if name is None else Path(name).expanduser()
    return str(path.resolve()) if path and path.exists() else name


def _merge(config: Config, overrides: Config, prefix: str = "") -> None:
    """Change only the keys that the overrides name, at any depth, by dots or by nested objects."""
    for key, value in overrides.items():
        path = f"{prefix}{key}"
        *parents, last = str(key).split(".")
        section = config
        for name in parents:
            if not isinstance(section.get(name), dict):
                raise InputError(f"the override {shown(path)} names no section {shown(name)}")
            section = section[name]
        if _are_of_one_type(section.get(last), value):
            _merge(section[last], value, f"{path}.")
        elif value is None and path.endswith(f".selectors.{last}"):
            section.pop(last, None)  # Elsewhere null is a value, and may not be the default.
        else:
            section[last] = deepcopy(value)  # A later override may change it, but not the caller's.


def _are_of_one_type(section: object, override: object) -> bool:
    """Whether both are objects, and the section's keys will still mean something afterwards."""
    if not (isinstance(section, dict) and isinstance(override, dict)):
        return False
    if "type" not in override:
        return True
    return override["type"] in ([section["type"]] if "type" in section else _DEFAULT_TYPES)
