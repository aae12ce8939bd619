from typing import Optional

from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.modules import TokenEmbedder
from allennlp.nn import InitializerApplicator

from allennlp_budget.modules.initialization import initialize
from allennlp_budget.selection.budget import checked_fraction
from allennlp_budget.selection.cut import Scores
from allennlp_budget.selectors.joint_objective import JointObjective
from allennlp_budget.selectors.selector import LearnedSelector, Selector
from allennlp_budget.selectors.stage import SelectorStage


@Selector.register("word_embedding")
class WordEmbeddingSelector(LearnedSelector):
    """The WE selector (Parvez et al., eq. 1): one linear unit over a word's vector.

    Registered as a `Selector` with name "word_embedding". It is trained jointly with the
    classifier, and then only its score for each word is kept.

    # Parameters

    embedder : `TokenEmbedder`
        The selector's own word vectors, learned or pretrained and frozen.
    sparsity : `float`, optional (default = `0.0001`)
        λ1, the cost of each selected word.
    continuity : `float`, optional (default = `0.0002`)
        λ2, the cost of each change between a selected word and a dropped one.
    target : `float`, optional
        If given, training starts by selecting this fraction of the words, and λ1 is raised
        while it selects more.
    initializer : `InitializerApplicator`, optional
        Applied to `embedder`. Learned vectors should start small, or their random start will
        outweigh what a short training learns.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        embedder: Lazy[TokenEmbedder],
        sparsity: float = 1e-4,
        continuity: float = 2e-4,
        target: Optional[float] = None,
        initializer: Optional[InitializerApplicator] = None,
    ) -> None:
        super().__init__(vocab)
        if not (sparsity >= 0 and continuity >= 0):
            raise ConfigurationError(
                f"sparsity and continuity must be at least 0, not {sparsity} and {continuity}"
            )
        self._embedder = embedder
        self._initializer = initializer
        self._sparsity = sparsity
        self._continuity = continuity
        self._target = None if target is None else checked_fraction(target, "target")

    def learn(self, stage: SelectorStage) -> Scores:
        embedder = self._embedder.construct(vocab=stage.classifier.vocab)
        initialize(embedder, self._initializer)
        objective = JointObjective(
            stage.classifier, embedder, self._sparsity, self._continuity, self._target
        )
        stage.train(objective)
        return objective.word_scores()
