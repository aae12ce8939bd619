from typing import Any, Optional

import numpy as np
import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.modules import TokenEmbedder
from allennlp.nn import InitializerApplicator
from more_itertools import constrained_batches
from torch.nn.utils.rnn import pad_sequence

from allennlp_budget.components.baselines.rcnn import RcnnEncoder
from allennlp_budget.components.modules.initialization import initialize
from allennlp_budget.components.modules.scoring_network import ScoringNetwork
from allennlp_budget.components.selectors.joint import JointSelector
from allennlp_budget.components.selectors.phase import SelectorPhase
from allennlp_budget.components.selectors.selector import Selection, Selector
from allennlp_budget.core.cut import Scores
from allennlp_budget.core.packed import Packed

_BATCH_WORDS = 2**14


@Selector.register("rcnn")
class RcnnSelector(JointSelector):
    """The selector of Lei et al. (2016): a bidirectional RCNN, and a linear unit at each word.

    Registered as a `Selector` with name "rcnn". It sees context, but it reads every word, and so
    costs about as much as a classifier. Given the text, each word is chosen independently. The
    other parameters are those of `JointSelector`.

    # Parameters

    embedder : `TokenEmbedder`
    hidden_size : `int`
        The size of each direction.
    initializer : `InitializerApplicator`, optional
        Applied to `embedder`.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        embedder: Lazy[TokenEmbedder],
        hidden_size: int,
        initializer: Optional[InitializerApplicator] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        vectors = embedder.construct(vocab=vocab)
        initialize(vectors, initializer)
        encoder = RcnnEncoder(vectors.get_output_dim(), hidden_size, bidirectional=True)
        self.network = ScoringNetwork(vectors, encoder)
        self._trainable = [name for name, each in self.named_parameters() if each.requires_grad]
        self.requires_grad_(False)  # In every phase but its own.

    def fit(self, phase: SelectorPhase) -> Selection:
        for name in self._trainable:
            self.get_parameter(name).requires_grad_()
        self._train_jointly(self.network, phase)
        self.requires_grad_(False).zero_grad()
        return Selection()

    def score(self, texts: Packed) -> Scores:
        apart, scores = texts.split(), [np.zeros(0, np.float32)] * len(texts)
        rows = sorted(texts.lengths.nonzero()[0].tolist(), key=lambda row: len(apart[row]))
        for batch in constrained_batches(
            rows, _BATCH_WORDS, get_len=lambda row: len(apart[row]), strict=False
        ):
            word_ids = pad_sequence([torch.tensor(apart[row]) for row in batch], batch_first=True)
            word_ids = word_ids.to(self.network.unit.weight.device)
            with torch.no_grad():
                padded = self.network(word_ids, word_ids != 0).cpu().numpy()
            for row, each in zip(batch, padded, strict=True):
                scores[row] = each[: len(apart[row])]
        return Packed.of(scores).values
