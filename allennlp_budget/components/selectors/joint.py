import copy
from typing import Optional

from allennlp.common.checks import ConfigurationError

from allennlp_budget.components.modules.scoring_network import ScoringNetwork
from allennlp_budget.components.selectors.joint_objective import JointObjective
from allennlp_budget.components.selectors.phase import SelectorPhase
from allennlp_budget.components.selectors.selector import Selector
from allennlp_budget.schema.checks import checked_fraction


class JointSelector(Selector):
    """A selector that is trained together with the classifier (Parvez et al., section 3.2).

    # Parameters

    sparsity : `float`, optional (default = `0.0001`)
        λ1, the cost of each selected word.
    continuity : `float`, optional (default = `0.0002`)
        λ2, the cost of each change between a selected word and a dropped one.
    target : `float`, optional
        If given, training starts by selecting this fraction of the words, and λ1 is raised
        while it selects more.
    keep_classifier : `bool`, optional (default = `True`)
        Whether later phases go on from what the classifier learned here. In the paper they don't.
    """

    def __init__(
        self,
        sparsity: float = 1e-4,
        continuity: float = 2e-4,
        target: Optional[float] = None,
        keep_classifier: bool = True,
    ) -> None:
        super().__init__()
        if not (sparsity >= 0 and continuity >= 0):
            raise ConfigurationError(
                f"sparsity and continuity must be at least 0, not {sparsity} and {continuity}"
            )
        self._sparsity = sparsity
        self._continuity = continuity
        self._target = None if target is None else checked_fraction(target, "target")
        self._keep_classifier = keep_classifier

    def _train_jointly(self, network: ScoringNetwork, phase: SelectorPhase) -> None:
        before = None if self._keep_classifier else copy.deepcopy(phase.classifier.state_dict())
        phase.train(
            JointObjective(
                phase.classifier, network, self._sparsity, self._continuity, self._target
            )
        )
        if before is not None:
            others = {
                key: value for key, value in before.items() if not key.startswith("selectors")
            }
            phase.classifier.load_state_dict(others, strict=False)
