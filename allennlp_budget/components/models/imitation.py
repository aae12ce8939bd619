import math
from dataclasses import dataclass

from allennlp.common.checks import ConfigurationError
from torch import Tensor

from allennlp_budget.components.models.analysis import cosine_distances
from allennlp_budget.components.modules.losses import objective_of
from allennlp_budget.schema.tasks import Task


@dataclass(frozen=True)
class Imitation:
    """How much a fragment learns from what the warm classifier made of its whole text."""

    teacher_weight: float
    representation_weight: float
    linear_teacher: float = 0.0

    def __post_init__(self) -> None:
        for key, value in vars(self).items():
            most = math.inf if key == "representation_weight" else 1
            if not 0 <= value <= most:
                raise ConfigurationError(f"{key} must be from 0 to {most}, not {value}")

    @property
    def needs_teacher(self) -> bool:
        return bool(self.teacher_weight or self.representation_weight)

    def loss(
        self,
        task: Task,
        own_loss: Tensor,
        logits: Tensor,
        representations: Tensor,
        teacher: Tensor,
        weight: Tensor | float = 1.0,
    ) -> Tensor:
        """A row of `teacher` is logits and then a representation, or NaN if there are none."""
        is_taught, outputs = ~teacher[:, 0].isnan(), logits.size(1)
        teacher = teacher.nan_to_num()
        gaps = objective_of(task).distillation_losses(logits, teacher[:, :outputs])
        gap = (gaps * is_taught * weight).mean()
        distance = (cosine_distances(representations, teacher[:, outputs:]) * is_taught).mean()
        # A text without a teacher learns from its label alone, and at full weight.
        untaught = self.teacher_weight * own_loss * (~is_taught).float().mean()
        taught = own_loss.lerp(gap, self.teacher_weight) + self.representation_weight * distance
        return taught + untaught
