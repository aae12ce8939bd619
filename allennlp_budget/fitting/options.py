"""What a user can ask of `train`, and of the estimator."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from allennlp_budget.errors import InputError, shown
from allennlp_budget.fitting.shipped import config_path

LINEAR_CONFIG = "linear"
"""The name by which `config` asks for the linear stage alone."""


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
        if self.labels is not None and self.classifier is None:
            raise InputError("--labels renames the labels of a --classifier; name one")
        if self.is_frozen and self.encoder is None:
            raise InputError("--frozen is for an --encoder; name one")
        if self.is_linear and (flag := self._flag_of_a_network):
            raise InputError(f"a linear model has no network, and so takes no {flag}")
        if self.config is not None and not self.is_linear:
            config_path(self.config)

    @property
    def cuda_device(self) -> int:
        """The GPU's number, or -1 for the CPU, as AllenNLP names them."""
        return -1 if self.device == "cpu" else int(self.device.partition(":")[2] or 0)

    @property
    def is_linear(self) -> bool:
        return self.config == LINEAR_CONFIG

    @property
    def names_a_network(self) -> bool:
        """Whether the user asked for something that only a network can give."""
        is_named = self.config is not None or self.overrides or self._flag_of_a_network
        return bool(is_named) and not self.is_linear

    @property
    def is_transformer(self) -> bool:
        return self.classifier is not None or (self.encoder is not None and not self.is_frozen)

    @property
    def has_linear_answers(self) -> bool:
        """Whether the linear stage has a say in every answer, and the recipe is ours to choose."""
        is_default = self.config is None and not self.is_transformer
        return is_default or self.is_linear or self.is_frozen

    @property
    def _flag_of_a_network(self) -> str | None:
        given = {
            "--encoder": self.encoder,
            "--classifier": self.classifier,
            "--vectors": self.vectors,
            "--device": self.device != "cpu",
        }
        return next((flag for flag, value in given.items() if value), None)
