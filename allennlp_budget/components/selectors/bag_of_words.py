import numpy as np
from allennlp.common.checks import ConfigurationError
from sklearn.linear_model import Lasso, LogisticRegression

from allennlp_budget.components.selectors.selector import RankingSelector, Selector
from allennlp_budget.core.cut import Scores
from allennlp_budget.fitting.corpus import Corpus

# scikit-learn 1.8 renamed it, and has no build for Python 3.10.
_L1 = {"l1_ratio": 1} if LogisticRegression().l1_ratio is not None else {"penalty": "l1"}


@Selector.register("bag_of_words")
class BagOfWordsSelector(RankingSelector):
    """The size of a word's weights in an L1 logistic regression on words' presence.

    Registered as a `Selector` with name "bag_of_words". Each label has a regression against the
    rest, and a word's score is the length of its vector of weights. A regression has a lasso for
    each standardised target. The cut "positive" keeps the words with a weight, as the paper does.

    # Parameters

    l1 : `float`, optional (default = `1.0`)
        The penalty's weight: b in Parvez et al., section 3.2.
    frequency_power : `float`, optional (default = `0.0`)
        The score is multiplied by this power of the number of texts that hold the word. 0 suits
        choosing words within a text. A vocabulary gains from more: a rare word seldom helps.
    """

    def __init__(self, l1: float = 1.0, frequency_power: float = 0.0) -> None:
        super().__init__()
        if not (l1 > 0 and frequency_power >= 0):
            raise ConfigurationError(
                f"l1 must be above 0 and frequency_power at least 0, not {l1} and {frequency_power}"
            )
        self._l1 = l1
        self._frequency_power = frequency_power

    def word_scores(self, corpus: Corpus) -> Scores:
        presence = corpus.word_counts().sign()
        task = corpus.task
        costs = corpus.weights
        if not task.has_classes:
            # Lasso takes the mean of its losses, and the paper's objective their sum.
            lasso = Lasso(alpha=self._l1 / len(corpus), tol=1e-3)
            weights = np.atleast_2d(lasso.fit(presence, corpus.targets(), costs).coef_)
        else:
            columns = task.of_classes.one_hot(corpus.codes).T
            columns = columns[1:] if len(columns) == 2 and task.of_classes.is_exclusive else columns
            regression = LogisticRegression(C=1 / self._l1, solver="liblinear", **_L1)
            fits = [regression.fit(presence, e, costs).coef_[0] for e in columns if np.ptp(e)]
            weights = np.array(fits).reshape(-1, presence.shape[1])
        sizes = np.linalg.norm(weights, axis=0)
        return np.asarray(sizes * presence.getnnz(0) ** self._frequency_power, np.float32)
