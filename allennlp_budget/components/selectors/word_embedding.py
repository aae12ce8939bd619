from typing import Any, Optional

import torch
from allennlp.common import Lazy
from allennlp.modules import Embedding, TokenEmbedder
from allennlp.nn import InitializerApplicator

from allennlp_budget.components.modules.initialization import initialize
from allennlp_budget.components.modules.scoring_network import ScoringNetwork
from allennlp_budget.components.selectors.joint import JointSelector
from allennlp_budget.components.selectors.phase import SelectorPhase
from allennlp_budget.components.selectors.selector import RankingSelector, Selection, Selector
from allennlp_budget.fitting.rankings import ranking_of


@Selector.register("word_embedding")
class WordEmbeddingSelector(JointSelector, RankingSelector):
    """The WE selector (Parvez et al., eq. 1): one linear unit over a word's vector.

    Registered as a `Selector` with name "word_embedding". After its training only its score for
    each word is kept. The other parameters are those of `JointSelector`.

    # Parameters

    embedder : `TokenEmbedder`, optional
        The selector's own word vectors. The default is the paper's: a frozen copy of the
        classifier's, which should then be pretrained.
    initializer : `InitializerApplicator`, optional
        Applied to `embedder`. Learned vectors should start small, or their random start will
        outweigh what a short training learns.
    """

    def __init__(
        self,
        embedder: Optional[Lazy[TokenEmbedder]] = None,
        initializer: Optional[InitializerApplicator] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._embedder = embedder
        self._initializer = initializer

    def fit(self, phase: SelectorPhase) -> Selection:
        device = next(phase.classifier.parameters()).device
        rows = torch.arange(phase.corpus.rows, device=device).unsqueeze(0)
        if self._embedder is None:
            with torch.no_grad():
                vectors = phase.classifier.eval().embed(rows[0])
            embedder: TokenEmbedder = Embedding(vectors.size(1), len(vectors), trainable=False)
            embedder.load_state_dict({"weight": vectors})
        else:
            embedder = self._embedder.construct(vocab=phase.classifier.vocab)
            initialize(embedder, self._initializer)
        network = ScoringNetwork(embedder)
        self._train_jointly(network, phase)
        with torch.no_grad():
            scores = network.eval()(rows, rows != 0)[0].cpu().numpy()
        return Selection(ranking_of(scores, phase.corpus.vocabulary.unknown_row))
