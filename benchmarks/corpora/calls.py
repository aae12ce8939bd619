"""How many calls a corpus takes. A data set's own labels stand in for the labeller."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, pstdev
from typing import Any, NamedTuple

import numpy as np

from allennlp_budget.corpora.labelling.audit import Values
from allennlp_budget.corpora.labelling.guesser import Guesser, Guesses, Places
from allennlp_budget.corpora.labelling.rounds import UNKNOWN, Rounds
from benchmarks.harness.data import Example, examples
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run

_PROXY_SHARES = 0.03, 0.1, 0.2
_RUNS = 200


class Corpus(NamedTuple):
    """Distinct texts. A labeller gives a text one label, so a copy has its first row's."""

    rows: Values
    labels: Places
    guesser: Guesser

    @classmethod
    def of(cls, given: Sequence[Example]) -> "Corpus":
        copies = Counter(each.text for each in given)
        label_of = {each.text: each.label for each in reversed(given)}
        labels = np.unique([label_of[text] for text in copies], return_inverse=True)[1]
        return cls(np.array(list(copies.values()), float), labels, Guesser(list(copies)))


class Outcome(NamedTuple):
    """Each is a share of the rows."""

    called: float
    wrong: float


def all_examples(run: Run, data: str) -> list[Example]:
    parts = ("train", "validation", "test")
    return [each for part in parts for each in examples(run.cache, data, part)]


def shares(run: Run) -> Rows:
    """BARGAIN gets whichever size of random sample for its proxy was best over these seeds."""
    corpus, rows = Corpus.of(all_examples(run, run.data)), Rows()
    proxies = {
        share: [_proxy(corpus, share, seed) for seed in run.seeds] for share in _PROXY_SHARES
    }
    for percent in 5, 2:
        rows[f"Max error {percent}: ours"] = _means([_ours(corpus, percent, e) for e in run.seeds])
        tried = [
            _means(
                [
                    _bargain(corpus, *proxy, percent, seed)
                    for proxy, seed in zip(own, run.seeds, strict=True)
                ]
            )
            | {"proxy_share": share}
            for share, own in proxies.items()
        ]
        rows[f"Max error {percent}: BARGAIN"] = min(tried, key=lambda each: each["called"])
    return rows


def broken_promises(run: Run) -> Rows:
    """ATIS has rare labels, and here its texts have copies by Zipf's law."""
    given = examples(run.cache, run.data, "train")[:1500]
    percent = 10
    if run.data == "atis":
        given = [each for rank, each in enumerate(given) for _ in range(1 + 300 // (rank + 1))]
        percent = 3
    corpus = Corpus.of(given)
    outcomes = [_ours(corpus, percent, run.seed + number) for number in range(_RUNS)]
    broken = fmean(each.wrong > percent / 100 for each in outcomes)
    return {f"{_RUNS} runs": _means(outcomes) | {"broken": broken, "max_error": percent}}


def _ours(corpus: Corpus, percent: float, seed: int) -> Outcome:
    """Run the rounds of `label_corpus`. The runs share a corpus's features, which have no seed."""
    is_called = np.zeros(len(corpus.rows), bool)

    def ask(texts: Places) -> Places:
        is_called[texts] = True
        return corpus.labels[texts]

    allowed = int(percent * corpus.rows.sum() / 100)
    unknown = np.full(len(corpus.rows), UNKNOWN)
    outcome = Rounds(corpus.rows, unknown, ask, corpus.guesser.guesses, allowed, seed).run()
    return _outcome(corpus, is_called, outcome.guesses)


def _proxy(corpus: Corpus, share: float, seed: int) -> tuple[Places, Guesses]:
    sample = np.random.default_rng(seed).permutation(len(corpus.rows))
    sample = sample[: int(share * len(sample))]
    return sample, corpus.guesser.guesses(sample, corpus.labels[sample])


def _bargain(
    corpus: Corpus, sample: Places, guesses: Guesses, percent: float, seed: int
) -> Outcome:
    """The sample's rows count as right for it too, and its copies cost no second call either."""
    from BARGAIN import BARGAIN_A, Oracle, Proxy

    class OurModel(Proxy):  # type: ignore[misc]
        def get_preds_and_scores(self, _: Any, texts: Places) -> tuple[Places, Values]:
            return guesses.labels[texts], guesses.leads[texts]

    class Labeller(Oracle):  # type: ignore[misc]
        def get_pred(self, texts: Places, _: Any = None) -> Places:
            is_called[texts] = True
            return corpus.labels[texts]

        def is_answer_correct(self, _: Any, texts: Places, answers: Places) -> Any:
            return self.get_pred(texts) == answers

    is_called = np.zeros(len(corpus.rows), bool)
    is_called[sample] = True
    rest = np.flatnonzero(~is_called).repeat(corpus.rows[~is_called].astype(int))
    target = 1 - percent / 100 * corpus.rows.sum() / len(rest)
    BARGAIN_A(OurModel(), Labeller(), target, 0.05, verbose=False, seed=seed).process(rest)
    return _outcome(corpus, is_called, guesses)


def _outcome(corpus: Corpus, is_called: Any, guesses: Guesses) -> Outcome:
    is_wrong = (guesses.labels != corpus.labels) & ~is_called
    return Outcome(is_called.sum() / corpus.rows.sum(), corpus.rows @ is_wrong / corpus.rows.sum())


def _means(outcomes: Sequence[Outcome]) -> dict[str, float]:
    called = [float(each.called) for each in outcomes]
    error = fmean(each.wrong for each in outcomes)
    return {"called": fmean(called), "called_spread": pstdev(called), "error": error}
