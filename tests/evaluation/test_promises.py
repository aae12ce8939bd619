"""Both promises, on stages whose true accuracy is known."""

import numpy as np
import pytest
from scipy.stats import binom

from allennlp_budget.core.fingerprints import SeenTexts, fingerprint
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.errors import InputError
from allennlp_budget.evaluation.promises.candidates import Sample
from allennlp_budget.evaluation.promises.certifying import Evidence, certified
from allennlp_budget.evaluation.promises.ordering import proposals_of
from allennlp_budget.evaluation.promises.roles import roles_of
from allennlp_budget.inference.abstention import least_levels, levels_of
from allennlp_budget.inference.catching import catching_for
from allennlp_budget.inference.stages.linear import LinearStage
from allennlp_budget.inference.stages.network import NetworkStage
from allennlp_budget.schema.frontier_format import StoredCatches, StoredTally
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks.classification import Classification

LINEAR = LinearStage(NgramModel(np.zeros(0, int), np.zeros((0, 1)), np.zeros(1)))
COSTS = {LINEAR: 1.0, NetworkStage(None, 0.2): 20.0, NetworkStage(None, 1.0): 100.0}
SIGNALS = 0.8, 0.6, 1.0
LABELS = ["a", "b"]
TASK = Classification(LABELS)


def sample(size, seed):
    """Three independent witnesses of each label. A whole text has the last two, and so all that
    its fragment has."""
    generator = np.random.default_rng(seed)
    truths = generator.integers(2, size=size)
    scores = [each * (2 * truths - 1) + generator.normal(size=size) for each in SIGNALS]
    scores[2] = SIGNALS[1] * scores[1] + SIGNALS[2] * scores[2]
    logits = {s: np.stack([-e, e], 1).astype("f") for s, e in zip(COSTS, scores, strict=True)}
    return Sample(
        TASK, truths, logits, {stage: np.full(size, cost) for stage, cost in COSTS.items()}
    )


def frontier(size, seed):
    chooser, certifier = sample(size // 2, [seed, 0]), sample(size, [seed, 1])
    proposals = proposals_of(chooser, size)
    evidence = Evidence(certifier, certifier.take([]), certifier.take([]))
    return certified(proposals, chooser, evidence, None), proposals[0].policy


@pytest.fixture(scope="module")
def population():
    return sample(60_000, 99)


@pytest.fixture(scope="module")
def frontiers():
    return [frontier(1000, seed) for seed in range(60)]


def accuracy(policy, texts):
    return 100 * (texts.answered_by(policy).argmax(1) == texts.truths).mean()


def test_a_looser_promise_is_cheaper_and_more_texts_make_it_cheaper_still(frontiers):
    own, _ = frontiers[0]
    costs = [own.within(drop).cost for drop in (0, 2, 5, 100)]
    assert costs == sorted(set(costs), reverse=True)
    assert (costs[0], costs[-1]) == (101, 1)
    assert frontier(20_000, 0)[0].within(1).cost < own.within(1).cost


def test_max_drop_holds_on_new_texts_and_uses_what_it_is_given(frontiers, population):
    # Φ(√(0.8² + 0.6² + 1²)), since evidence adds up.
    assert accuracy(frontiers[0][1], population) == pytest.approx(92.1, abs=0.5)
    drops = np.array(
        [
            accuracy(best, population) - accuracy(own.steps(own.within(2)), population)
            for own, best in frontiers
        ]
    )
    assert (drops > 2).mean() <= 0.05
    assert drops.mean() > 0.5


@pytest.mark.parametrize("max_error", [3.0, frozenset([("b", 3.0)])])
def test_max_error_holds_on_new_texts_and_answers_most(frontiers, population, max_error):
    errors, shares = [], []
    for own, _ in frontiers:
        tally = own.stored.tallies[0]
        logits = population.answered_by(own.steps(tally.policy))
        try:
            least = least_levels(tally, max_error, LABELS, 1000, 0.05)
        except InputError:
            continue
        answers = logits.argmax(1)
        is_given = levels_of(TASK.claims(logits)) >= least[answers]
        if max_error != 3:
            assert is_given[answers == 0].all()
            is_given &= answers == 1
        errors.append(100 * (answers != population.truths)[is_given].mean())
        shares.append(is_given.mean() * (1 if max_error == 3 else 2))
    assert len(errors) >= 45
    assert np.sum(np.greater(errors, 3)) <= 3
    assert np.mean(shares) > 0.65


@pytest.mark.parametrize("recalls", [{"b": 97}, {"a": 85, "b": 85}])
def test_min_recall_holds_on_new_texts_and_wastes_little(frontiers, population, recalls):
    broken, false_alarms = 0, []
    for own, best in frontiers:
        catching = catching_for(own.stored.tallies[0], frozenset(recalls.items()), TASK, 0.05)
        answers = catching.favoured(population.answered_by(best)).argmax(1)
        caught = [100 * (answers[population.truths == place] == place).mean() for place in (0, 1)]
        broken += any(caught[LABELS.index(name)] < least for name, least in recalls.items())
        false_alarms.append(100 - caught[0])
    assert broken <= 3
    assert np.mean(false_alarms) < 28  # To catch just 97% would take 17.


def catches_of(*truths, copies=(), seen=()):
    return tally_of(catches=StoredCatches(list(truths), list(copies), list(seen)))


def test_a_recall_s_threshold_is_the_highest_that_the_binomial_test_passes():
    assert binom.cdf(1, 54, 0.1) <= 0.025 < binom.cdf(1, 53, 0.1)
    assert binom.cdf(0, 29, 0.1) <= 0.05
    for count, wanted in (53, 30), (52, -20), (28, -20):
        tally = catches_of((1, -20, [0], 1), (1, 30, [], count))
        assert catching_for(tally, {("b", 90)}, TASK, 0.05).least_levels.tolist() == [wanted]
    tally = catches_of((1, 30, [], 200), seen=[(1, -5, [0], 60)])
    assert catching_for(tally, {("b", 90)}, TASK, 0.05).least_levels.tolist() == [-5]


@pytest.mark.parametrize(
    ("recalls", "message"),
    [
        ({"a": 90}, "12 of the texts .* can promise is 77%. More rows .* at least 43 validation"),
        ({"a": 10, "b": 90}, 'for "b" .* other labels of min_recall take too many .* 70%'),
        ({"b": 100}, "no sample can show that nothing is missed"),
        ({"c": 90}, 'names "c", which is not among'),
    ],
)
def test_a_refused_recall_says_what_can_be_promised(recalls, message):
    tally = catches_of((0, 30, [], 12), (1, 30, [], 80), (1, -9, [0], 20))
    with pytest.raises(InputError, match=message):
        catching_for(tally, frozenset(recalls.items()), TASK, 0.05)


def tally_of(*counts, **others):
    return StoredTally(None, list(counts), list(counts), 0, **others)


def test_a_level_passes_exactly_where_the_binomial_test_does():
    assert binom.cdf(4, 456, 0.02) <= 0.05 < binom.cdf(4, 455, 0.02)
    for given, wanted in (156, 20), (155, 50):
        tally = tally_of((0, 50, 300, 0), (1, 20, given, 4), (0, 10, 50, 25))
        assert least_levels(tally, 2.0, LABELS, 506, 0.05).tolist() == [wanted] * 2


def test_several_labels_share_the_risk():
    tally = tally_of((0, 50, 300, 0), (1, 50, 300, 0))
    least_levels(tally, frozenset([("a", 1.0)]), LABELS, 600, 0.05)
    with pytest.raises(InputError, match='for "a" cannot be certified'):
        least_levels(tally, frozenset([("a", 1.0), ("b", 1.0)]), LABELS, 600, 0.05)


@pytest.mark.parametrize(
    ("counts", "texts", "message"),
    [
        ([(0, 50, 100, 0)], 100, r"can promise is 3%\. More rows would help: it takes about 450"),
        ([(0, 50, 1000, 30)], 1000, r"is 4\.1%\. The model is too weak .* 3\.0% of its 1,000"),
        ([], 0, r"no validation texts .* at least 450 validation rows"),
    ],
)
def test_a_refusal_says_what_can_be_promised_and_how_many_rows_would_do(counts, texts, message):
    with pytest.raises(InputError, match=message):
        least_levels(tally_of(*counts), 1.0, LABELS, texts, 0.05)


@pytest.mark.parametrize("role", ["copy_counts", "seen_counts"])
def test_copies_and_seen_texts_count_against_a_promise_and_never_for_it(role):
    def is_certified(max_error, **others):
        try:
            least_levels(tally_of((0, 50, 300, 0), **others), max_error, LABELS, 300, 0.05)
        except InputError:
            return False
        return True

    assert (is_certified(1.0), is_certified(0.9)) == (True, False)
    right, wrong = ({role: [(0, 50, 3000, mistakes)]} for mistakes in (0, 750))
    assert (is_certified(1.0, **right), is_certified(0.9, **right)) == (True, False)
    assert (is_certified(20.0, **wrong), is_certified(35.0, **wrong)) == (False, True)


def test_a_text_s_role_depends_on_nothing_but_its_words():
    roles = roles_of([Record((f"text {number}",)) for number in range(900)], None)
    assert len(roles.certifying) / 900 == pytest.approx(2 / 3, abs=0.04)
    others = [Record((f" TEXT,  {number}!",), "a") for number in range(100)]
    found = {99 - row for row in roles_of(others[::-1], None).certifying}
    assert found == set(roles.certifying) & set(range(100))
    assert not roles_of(others[:29], None).certifying


def test_a_text_has_one_row_that_may_certify_and_a_seen_one_has_none():
    records = [Record((f"text {number % 100}",), "a") for number in range(300)]
    seen = SeenTexts.of(fingerprint(each.texts) for each in records[:10])
    roles = roles_of(records, seen)
    assert sorted(row % 100 for row in roles.choosing + roles.certifying) == list(range(10, 100))
    assert (len(roles.copies), {row % 100 for row in roles.seen}) == (180, set(range(10)))
