from collections.abc import Callable

from allennlp_budget.fitting.corpus import Corpus, content_key
from allennlp_budget.components.selectors.selector import Selector
from allennlp_budget.core.cut import Scores
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.scorer import FirstWords, InContext, Scorer


@Selector.register("context")
class ContextSelector(Selector):
    """How far the model's linear stage would move without a word, there among its neighbours.

    Registered as a `Selector` with name "context". The score is the length of the summed weights
    of every n-gram that the word is part of, so "not" scores high before "good" and low before
    "the". It has no weights of its own, and a model without a linear stage leaves it out.
    """

    linear_stage: Callable[[], NgramModel | None]
    """The model sets it. It gives None until that stage has been fitted."""

    def portable(self) -> Scorer:
        linear = self.linear_stage()
        return FirstWords() if linear is None else InContext(linear)

    def for_training(self, corpus: Corpus) -> Scorer:
        """The fitted stage has seen each text's label, and would pick the words that it learned
        by heart. So a training text is cut by the fold that held it out."""
        assert corpus.held_out_effects is not None
        texts = [text for [text] in corpus.examples]
        effects = Packed(corpus.held_out_effects, Packed.of(texts).lengths).split()
        return _Known(dict(zip(map(content_key, texts), effects, strict=True)), self.portable())


class _Known:
    def __init__(self, by_key: dict[int, Scores], other: Scorer) -> None:
        self._by_key = by_key
        self._other = other

    def score(self, texts: Packed) -> Scores:
        scores = Packed(self._other.score(texts), texts.lengths)
        for text, own in zip(texts.split(), scores.split(), strict=True):
            if len(known := self._by_key.get(content_key(text), ())) == len(own):
                own[:] = known
        return scores.values
