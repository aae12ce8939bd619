import inspect
from collections.abc import Sequence
from typing import Any, Optional

import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor
from transformers import AutoConfig, AutoModelForSequenceClassification, PretrainedConfig

from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.components.models.pretrained import (
    loaded_with_weights,
    pieces_of,
    pretrained_source,
    tokenizer_at,
)
from allennlp_budget.components.readers.header import replace_entries, task_in
from allennlp_budget.errors import InputError, shown
from allennlp_budget.schema.labels import CLASSIFICATION, MULTILABEL, known_spelling, label_key
from allennlp_budget.schema.tasks.multilabel import Multilabel

_TASKS = {"single_label_classification": CLASSIFICATION, "multi_label_classification": MULTILABEL}


@Model.register("budget_fine_tuned")
class BudgetedFineTuned(PieceModel):
    """A Hugging Face sequence classifier that is already trained, with its own head and labels.

    Registered as a `Model` with name "budget_fine_tuned". The other parameters are those of
    "budget_transformer".

    # Parameters

    labels : `list[str]`, optional
        The data's names for the model's labels, in the model's order. The default is its own.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        model_name: str,
        labels: Optional[list[str]] = None,
        max_pieces: Any = None,
        from_archive: bool = False,
        **kwargs: Any,
    ) -> None:
        with pretrained_source(vocab, model_name, from_archive) as source:
            tokenizer = tokenizer_at(source)
            config = AutoConfig.from_pretrained(source, trust_remote_code=False)
            if from_archive:
                network = AutoModelForSequenceClassification.from_config(config)
            else:
                network = trained_classifier(source, model_name)
                _check_task(vocab, config, model_name)
                _adopt_labels(vocab, label_names(config, labels, model_name), model_name)
        super().__init__(vocab, **kwargs)
        self.network = network.float()
        pieces = pieces_of(tokenizer, network, max_pieces, len(self.sides))
        if getattr(network.config, "pad_token_id", None) is None:
            network.config.pad_token_id = -1  # GPT-2's head refuses any batch until it has one.
        takes = set(inspect.signature(network.forward).parameters)
        self._inputs = takes & {"attention_mask", *tokenizer.model_input_names}
        self.take_pieces(pieces, from_archive)

    @property
    def transformer(self) -> Any:
        return self.network

    def logits_of(self, piece_ids: Tensor, mask: Tensor, type_ids: Tensor) -> Tensor:
        given = {"attention_mask": mask, "token_type_ids": type_ids}
        taken = {name: each for name, each in given.items() if name in self._inputs}
        logits: Tensor = self.network(piece_ids, return_dict=True, **taken)[0]
        if isinstance(self.task, Multilabel):  # It gives log-odds, to which the task adds priors.
            return logits - torch.tensor(self.task.offsets, device=logits.device)
        return logits


def trained_classifier(source: str, name: str) -> Any:
    network, missing = loaded_with_weights(AutoModelForSequenceClassification, source)
    if missing:
        raise InputError(
            f"{shown(name)} is not a fine-tuned sequence classifier: it has no weights for "
            f"{shown(missing)}; fine-tune it as an encoder, with transformer_dag"
        )
    if network.config.num_labels < 2 or network.config.problem_type == "regression":
        raise InputError(f"{shown(name)} gives a number for a text, and not labels")
    return network


def task_of_classifier(name: str) -> str | None:
    """Many a config does not say."""
    with pretrained_source(None, name, from_archive=False) as source:
        return _TASKS.get(PretrainedConfig.get_config_dict(source)[0].get("problem_type", ""))


def _check_task(vocab: Vocabulary, config: Any, name: str) -> None:
    own, task = _TASKS.get(config.problem_type), task_in(vocab)
    if task.has_classes and own not in (None, task.kind):
        raise InputError(f"{shown(name)} is for the task {shown(own)}, and not {shown(task.kind)}")


def label_names(config: Any, given: Sequence[str] | None, name: str) -> list[str]:
    own = [str(config.id2label[row]) for row in range(config.num_labels)]
    names = own if given is None else [str(each).strip() for each in given]
    if len(names) != len(own) or len(set(map(label_key, filter(None, names)))) != len(own):
        raise InputError(
            f"labels must be {len(own)} different names, one for each of {shown(own)} in "
            f"{shown(name)}, not {shown(names)}"
        )
    return names


def _adopt_labels(vocab: Vocabulary, names: list[str], name: str) -> None:
    """Number the vocabulary's labels as the head does."""
    task = task_in(vocab)
    if not task.has_classes:
        raise InputError(f"{shown(name)} gives the labels {shown(names)}, but the data has numbers")
    if unknown := sorted(each for each in task.names if known_spelling(each, names) not in names):
        raise InputError(
            f"the data has the labels {shown(unknown)}, but {shown(name)} gives {shown(names)}; "
            "if they are the same classes, give the data's names in that order, with --labels or "
            '"model.labels"'
        )
    replace_entries(vocab, task.namespace, names)
