import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.modules import TokenEmbedder

from allennlp_budget.components.models.ngram_svm import NgramSvm
from allennlp_budget.components.modules.ranked_embedding import RankedEmbedding
from allennlp_budget.components.selectors.context import ContextSelector
from allennlp_budget.components.selectors.linear import LinearSelector
from allennlp_budget.components.selectors.selector import RankingSelector, Selector
from allennlp_budget.core.dials import WORDS
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.errors import InputError, shown


class SelectorSet(torch.nn.ModuleDict):
    """A model's selectors by name. Among them are a ranking of single words, named "words", and
    its embedder's ranking if it has one."""

    def __init__(
        self, selectors: dict[str, Selector], vocab: Vocabulary, embedder: TokenEmbedder | None
    ) -> None:
        super().__init__({WORDS: LinearSelector(vocab)} | selectors)
        if not isinstance(self[WORDS], RankingSelector):
            raise ConfigurationError(f'the selector named "{WORDS}" must rank single words')
        self._vocab = vocab
        # In a list, or torch would take the embedder for one more selector.
        self._embedders = [embedder] if isinstance(embedder, RankedEmbedding) else []
        for ranked in self._embedders:
            if ranked.ranking_name in selectors:
                raise ConfigurationError(
                    f'the selector name "{ranked.ranking_name}" belongs to the embedder\'s ranking'
                )
            self[ranked.ranking_name] = RankingSelector(vocab)

    def follow_linear_stage(self, stage: NgramSvm | None) -> list[str]:
        """Gives the names of those that need one, and are left out since there is none."""
        needy = {name: each for name, each in self.items() if isinstance(each, ContextSelector)}
        for name, selector in needy.items():
            if stage is None:
                del self[name]
            else:
                selector.linear_stage = stage.portable
        return list(needy) if stage is None else []

    def named(self, name: object) -> Selector:
        if not isinstance(name, str) or name not in self:
            raise InputError(f"selector must be one of {shown(sorted(self))}, not {shown(name)}")
        selector = self[name]
        assert isinstance(selector, Selector)
        return selector

    def follow_embedder(self) -> None:
        """Bring the embedder's ranking up to date with its weights."""
        for ranked in self._embedders:
            self._ranking(ranked.ranking_name).rank(ranked.importance().detach().cpu().numpy())

    def vocabulary_order(self, name: str | None) -> VocabularyOrder:
        """The order of the ranking `name`: by default the embedder's, else by words' worth."""
        self.follow_embedder()
        is_cut = None
        for ranked in self._embedders:
            name = ranked.ranking_name if name is None else name
            is_cut = None if self.training else ~ranked.kept_rows().numpy()
        words = self[WORDS] if name is None else None
        if isinstance(words, LinearSelector) and (worth := words.vocabulary_scores()) is not None:
            return VocabularyOrder.by(worth)
        if name is None and "frequency" not in self:
            # All words tie in an empty ranking, and AllenNLP numbers them by falling frequency.
            return VocabularyOrder.by(RankingSelector(self._vocab).ranking.table)
        ranking = self._ranking("frequency" if name is None else name).ranking
        return VocabularyOrder.by(ranking.table, is_cut)

    def _ranking(self, name: object) -> RankingSelector:
        rankings = {key: each for key, each in self.items() if isinstance(each, RankingSelector)}
        if not isinstance(name, str) or name not in rankings:
            raise InputError(
                f"vocab_ranking must be one of {shown(sorted(rankings))}, not {shown(name)}"
            )
        return rankings[name]
