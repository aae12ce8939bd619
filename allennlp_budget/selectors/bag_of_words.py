import numpy as np
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from allennlp_budget.selection.cut import Scores
from allennlp_budget.selectors.selector import LearnedSelector, Selector
from allennlp_budget.selectors.stage import SelectorStage


@Selector.register("bag_of_words")
class BagOfWordsSelector(LearnedSelector):
    """The size of a word's weights in an L1 logistic regression on words' presence.

    Registered as a `Selector` with name "bag_of_words". Each label has a regression against the
    rest, and a word's score is the length of its vector of weights.

    # Parameters

    l1 : `float`, optional (default = `1.0`)
        The penalty's weight: b in Parvez et al., section 3.2.
    frequency_power : `float`, optional (default = `0.0`)
        The score is multiplied by this power of the number of texts that hold the word. 0 suits
        choosing words within a text. A vocabulary gains from more: a rare word seldom helps.
    """

    def __init__(self, vocab: Vocabulary, l1: float = 1.0, frequency_power: float = 0.0) -> None:
        super().__init__(vocab)
        if not (l1 > 0 and frequency_power >= 0):
            raise ConfigurationError(
                f"l1 must be above 0 and frequency_power at least 0, not {l1} and {frequency_power}"
            )
        self._l1 = l1
        self._frequency_power = frequency_power

    def learn(self, stage: SelectorStage) -> Scores:
        counts, labels = stage.word_counts()
        regression = LogisticRegression(C=1 / self._l1, l1_ratio=1, solver="liblinear")
        fitted = OneVsRestClassifier(regression).fit(counts.sign(), labels)
        sizes = np.linalg.norm([each.coef_[0] for each in fitted.estimators_], axis=0)
        return np.asarray(sizes * counts.getnnz(0) ** self._frequency_power, np.float32)
