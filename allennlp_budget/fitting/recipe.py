"""The recipe of `allennlp-budget train`: which model suits the data, and all that is set in it.

The shipped configs describe the models. `schedule.py` fills in whatever is "auto" here.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from allennlp_budget.core.words import offsets_of
from allennlp_budget.errors import InputError, shown
from allennlp_budget.fitting.linear_stage import LinearSettings
from allennlp_budget.fitting.options import TrainOptions
from allennlp_budget.fitting.overrides import Config, merge
from allennlp_budget.fitting.schedule import AUTO
from allennlp_budget.fitting.shipped import config_path, configs_folder
from allennlp_budget.fitting.split import Parts
from allennlp_budget.schema.formats import conforming
from allennlp_budget.schema.tasks import Task

TRAINERS = "selector_trainer", "warm_start_trainer", "trainer"
_SAMPLE = 500
_FEW_WORDS, _MANY_WORDS = 20, 100
_KEYS_OF_OTHER_DATA = "validation_dataset_reader", "test_data_path", "evaluate_on_test"


@dataclass(frozen=True)
class _Data:
    """What the recipe must know of the texts."""

    task: Task
    rows: int
    unlabelled: int
    words: float
    """In a text, on average."""
    is_labelled: bool

    @property
    def can_be_taught(self) -> bool:
        return self.task.has_classes and not self.task.pairs


def config_for(task: Task, parts: Parts, options: TrainOptions) -> Config:
    """Give the whole config but for the data's paths."""
    config = _linear(task) if options.is_linear else _with_network(task, parts, options)
    merge(config, options.overrides)
    if options.is_linear:
        linear_settings_in(config)  # Checks the overrides.
    if "distributed" in config:
        raise InputError('"distributed" needs `allennlp train`; see docs/reference/configs.md')
    return config


def linear_settings_in(config: Config) -> LinearSettings:
    """Give all that the config of a linear model says."""
    if list(config) != ["model"] or list(config["model"] or ()) != ["linear_stage"]:
        raise InputError('a linear model takes overrides only under "model.linear_stage"')
    return conforming(config["model"]["linear_stage"], LinearSettings, '"model.linear_stage"')


def _linear(task: Task) -> Config:
    if task.pairs:
        raise InputError(
            "the label of a pair lies in how its texts differ, which takes a network; leave "
            "--linear out, and install this package with its extra, as in pip install '.[train]'"
        )
    return {"model": {"linear_stage": {}}}


def _with_network(task: Task, parts: Parts, options: TrainOptions) -> Config:
    sample = [text[:20_000] for record in parts.train[:_SAMPLE] for text in record.texts]
    words = fmean(offsets_of(sample).lengths.tolist())
    is_labelled = parts.train[0].label is not None
    data = _Data(task, len(parts.train), len(parts.unlabelled), words, is_labelled)
    if options.is_frozen and not data.can_be_taught:
        raise InputError(
            "--frozen is for classes of single texts; without it, the encoder is tuned"
        )
    if options.config is not None:
        config = _named(config_path(options.config), options)
    elif options.is_transformer:
        config = _transformer(data, options)
    else:
        config = _default(data, options)
    if options.is_frozen:
        _add_frozen_encoder(config, data, options)
    elif data.unlabelled and config["model"].get("embedder"):
        _add_unlabelled_texts(config, data)
    _add_flags(config, data, options)
    return config


def _named(path: Path, options: TrainOptions) -> Config:
    """A config that the user names keeps its own sizes."""
    try:
        config = _evaluated(f"import {json.dumps(str(path))}")
    except RuntimeError as error:
        cause = str(error).splitlines()[0].removeprefix("RUNTIME ERROR: ")
        raise InputError(f"{path}: {cause}") from None
    if not isinstance(config, dict) or config.get("type") != "data_aggregation":
        raise InputError(
            f'{path}: its "type" must be "data_aggregation", as in the shipped configs'
        )
    if missing := sorted({"model", "trainer", "dataset_reader"} - config.keys()):
        raise InputError(f"{path}: it lacks {shown(missing)}")
    tuned = None if options.is_frozen else options.encoder
    kinds = {"budget_transformer": tuned, "budget_fine_tuned": options.classifier}
    for kind, name in kinds.items():
        if name is not None and config["model"].get("type") != kind:
            raise InputError(f"{path}: its model must be a {shown(kind)} to take {shown(name)}")
    return {key: value for key, value in config.items() if key not in _KEYS_OF_OTHER_DATA}


def _default(data: _Data, options: TrainOptions) -> Config:
    if data.task.pairs:
        return _word_model("esim_dag", data)
    if options.is_frozen:  # From an encoder's vectors and few labels, a CNN learns sooner.
        return _word_model("cnn_dag", data)
    config = _word_model("gated_dag", data)
    if data.words < _FEW_WORDS:  # It costs a second pass, which short texts can afford.
        config["model"]["adversarial"] = 0.5
    return config


def _word_model(name: str, data: _Data) -> Config:
    """A network adds more to the linear stage if it does not start from that stage's weights."""
    config = _evaluated(f"(import '{name}.jsonnet') + recipes.without_we")
    model: Config = {"budgets": [0.1, 0.2, 0.5, 1.0], "linear_start": 0}
    if not data.task.pairs:
        model |= {"join": {}, "selectors.words.type": "linear_stage"}
    if data.words < _FEW_WORDS:  # On a few words, the network is the better teacher.
        model |= {"word_dropout": 0.1, "linear_teacher": 0}
    elif data.words < _MANY_WORDS:
        model |= {"linear_teacher": 0.5}
    elif not data.task.pairs:  # Of a long text, a budget can afford to keep whole runs of words.
        model |= {"selector": "context"}
    schedule = {"data_loader.batch_sampler.batch_size": AUTO, "min_batches_per_epoch": AUTO}
    merge(config, {"model": model, **schedule})
    return config


def _transformer(data: _Data, options: TrainOptions) -> Config:
    name = options.classifier or options.encoder
    shipped = "fine_tuned" if options.classifier else "transformer_dag"
    snippet = f"(import '{shipped}.jsonnet') + {{ min_batches_per_epoch: '{AUTO}' }}"
    if data.can_be_taught:
        snippet += f" + recipes.student({json.dumps(_student(data))}, {json.dumps(_located(name))})"
    return _evaluated(snippet)


def _student(data: _Data) -> Config:
    """On a few words an LSTM is best. On more, the gated recurrence is level, and far faster."""
    config = _word_model("lstm_dag" if data.words < _FEW_WORDS else "gated_dag", data)
    config = _evaluated(f"{json.dumps(config)} + recipes.lazy_adam")
    model = {
        "embedder.embedding_dim": 160,
        "embedding_dropout": 0.3,
        "word_dropout": 0.1,
        "selector": "context",
    }
    if data.words < _FEW_WORDS:
        model |= {"adversarial": 0.4, "teacher_weight": 0.5}
    merge(config, {"model": model})
    return config


def _add_frozen_encoder(config: Config, data: _Data, options: TrainOptions) -> None:
    # Long texts are cut so that encoding all of them takes minutes.
    max_pieces = min(256, max(64, 1_500_000 // (data.rows + data.unlabelled)))
    mixin = f"recipes.frozen({json.dumps(_located(options.encoder))}, {max_pieces})"
    config |= _evaluated(f"{json.dumps(config)} + {mixin}")
    # On a few words, a network can afford more of an encoder's vectors, and moves them slowly.
    if options.config is None and data.words < _FEW_WORDS:
        config["model"]["embedder"]["embedding_dim"] = 256
        [(_, word_vectors)] = config["warm_start_trainer"]["optimizer"]["parameter_groups"]
        word_vectors["lr"] = 2e-3


def _add_unlabelled_texts(config: Config, data: _Data) -> None:
    config["vectors"] = config.get("vectors") or {"type": "corpus"}
    if data.can_be_taught and config["model"].get("linear_stage") is not None:
        config["teacher"] = config.get("teacher") or {"type": "linear"}


def _add_flags(config: Config, data: _Data, options: TrainOptions) -> None:
    task, model, trainer = data.task, config["model"], config["trainer"]
    config |= dict.fromkeys(["random_seed", "numpy_seed", "pytorch_seed"], options.seed)
    if options.vectors is not None:
        config["vectors"] = _located(options.vectors)
    trainer["cuda_device"] = options.cuda_device
    if ("mse" in str(trainer.get("validation_metric"))) != (task.metric == "mse"):
        trainer["validation_metric"] = f"{task.sign}mean_{task.metric}"
    for phase in filter(None, map(config.get, TRAINERS)):
        usual = {"type": "atomic", "save_every_num_seconds": 60}
        phase["checkpointer"] = usual | (phase.get("checkpointer") or {})

    # Whatever format the config was written for, the data comes as JSON Lines.
    reader = {"type": "labelled_texts", "task": task.kind}
    if config["dataset_reader"].get("type") in ("all_fragments", "sampled_fragments"):
        reader = config["dataset_reader"] | {"base_reader": reader}
    config["dataset_reader"] = reader

    if model.get("type") in ("budget_transformer", "budget_fine_tuned"):
        model["pairs"] = task.pairs
        model["model_name"] = _located(options.classifier or options.encoder) or model["model_name"]
    if model.get("type") == "budget_fine_tuned":
        config["labels_from_model"] = not data.is_labelled
        if options.labels:
            model["labels"] = list(options.labels)


def _evaluated(snippet: str) -> Config:
    """Evaluate Jsonnet that may import the shipped configs, and use their `recipes`."""
    import _jsonnet

    code = f"local recipes = import 'recipes.libsonnet'; {snippet}"
    config: Config = json.loads(_jsonnet.evaluate_snippet(str(configs_folder() / "recipe"), code))
    return config


def _located(name: str | None) -> str | None:
    """Give a local file's or folder's whole path. Any other name stays as it is."""
    path = None if name is None else Path(name).expanduser()
    return str(path.resolve()) if path and path.exists() else name
