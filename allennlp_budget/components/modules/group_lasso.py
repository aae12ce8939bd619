"""Group lasso over an embedding's rows, a baseline of Chen et al. 2019."""

from allennlp.modules import TokenEmbedder
from allennlp.nn.regularizers import Regularizer
from torch import Tensor

from allennlp_budget.components.modules.ranked_embedding import RankedEmbedding


@TokenEmbedder.register("group_lasso")
class GroupLassoEmbedding(RankedEmbedding):
    """Ranks words by the length of their vectors.

    Registered as a `TokenEmbedder` with name "group_lasso". The model's `regularizer` must apply
    "group_lasso" to its `weight`.
    """

    ranking_name = "group_lasso"

    def importance(self) -> Tensor:
        norms: Tensor = self.weight.norm(dim=1)
        return norms


@Regularizer.register("group_lasso")
class GroupLassoRegularizer(Regularizer):
    """The sum of the rows' lengths. Registered as a `Regularizer` with name "group_lasso".

    # Parameters

    weight : `float`, optional (default = `0.000001`)
    """

    def __init__(self, weight: float = 1e-6) -> None:
        self._weight = weight

    def __call__(self, parameter: Tensor) -> Tensor:
        penalty: Tensor = self._weight * parameter.norm(dim=1).sum()
        return penalty
