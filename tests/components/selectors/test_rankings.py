import math

import nltk
import numpy as np
import pytest
from allennlp.common import Params

from allennlp_budget.components.selectors.phase import SelectorPhase
from allennlp_budget.components.selectors.selector import Selector
from allennlp_budget.errors import InputError
from allennlp_budget.fitting.corpus import Corpus
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.tasks import task_over
from allennlp_budget.training.epoch_loader import seed_everything


def learned(examples, **params):
    """What the selector learned, its words' rows, and the corpus that it learned from."""
    records = [Record(tuple(texts), label) for *texts, label in examples]
    kind = "regression" if isinstance(records[0].label, dict) else "classification"
    corpus = Corpus.of(task_over(kind, records), records)
    seed_everything("as training does")
    selection = Selector.from_params(Params(params)).fit(
        SelectorPhase(None, corpus, None, True, None)
    )
    return selection, {word: row for row, word in enumerate(corpus.vocabulary.forms)}, corpus


def scores(examples, **params):
    selection, rows, _ = learned(examples, **params)
    table = selection.scorer.table
    assert table[1] == -np.inf
    return {word: table[row].item() for word, row in rows.items() if row > 1}


EXAMPLES = [("a a b", "x"), ("a c c c", "y"), ("a", "x"), ("a b", "y")]


def test_frequency_counts_words_on_both_sides_of_a_pair():
    assert scores(EXAMPLES, type="frequency") == {"a": 5, "b": 2, "c": 3}
    assert scores([("a b", "a", "x")], type="frequency") == {"a": 2, "b": 1}


def test_tfidf_is_the_count_times_the_log_of_rarity():
    expected = {"a": 0, "b": 2 * math.log(2), "c": 3 * math.log(4)}
    assert scores(EXAMPLES, type="tfidf") == pytest.approx(expected)


@pytest.mark.parametrize("labels", ["xy", "xyz"])
def test_l1_weights_find_each_labels_word(labels):
    examples = [(f"{label} {filler}", label) for label in labels for filler in "abcd" * 4]
    plain = scores(examples, type="bag_of_words")
    assert min(plain[label] for label in labels) > 2 * max(plain[filler] for filler in "abcd")
    scaled = scores(examples, type="bag_of_words", frequency_power=0.5)
    assert scaled["x"] == pytest.approx(4 * plain["x"], rel=0.05)


def test_a_random_ranking_is_fixed_by_its_seed():
    one, same, other = (scores(EXAMPLES, type="random_ranking", seed=seed) for seed in (1, 1, 2))
    assert one == same != other


@pytest.mark.parametrize("kind", ["bag_of_words", "linear"])
@pytest.mark.parametrize("names", ["x", "xy"])
def test_a_regression_finds_each_targets_word_whatever_its_unit(kind, names):
    examples = [
        (f"{word} {filler}", {n: (word == n) * {"x": 1e4, "y": 0.01}[n] for n in names})
        for word in ("x", "y", "")
        for filler in "abcd" * 4
    ]
    found = scores(examples, type=kind)
    assert min(found[name] for name in names) > 2 * max(found[filler] for filler in "abcd")


def test_a_training_text_is_cut_by_a_ranking_that_has_not_seen_it():
    examples = [(f"{label} only{label}{n}", label) for label in "xy" for n in range(20)]
    selection, _, corpus = learned(examples, type="linear")
    assert np.min(selection.scorer.score(corpus.words)) > 0
    held_out = selection.held_out_scores.reshape(-1, 2)
    assert held_out[:, 0].min() > 0 == held_out[:, 1].max()


def test_stop_words_are_nltks_unless_a_list_is_given(tmp_path, monkeypatch):
    def listed(**params):
        selection, rows, _ = learned(EXAMPLES, type="stop_words", **params)
        return [word for word in "abc" if not selection.scorer.table[rows[word]]]

    assert listed(words=["B", "unseen"]) == ["b"]
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    with pytest.raises(
        InputError, match=r'nltk\.downloader stopwords`, or set the selector\'s "words"'
    ):
        listed(language="made_up")
    (tmp_path / "corpora" / "stopwords").mkdir(parents=True)
    (tmp_path / "corpora" / "stopwords" / "made_up").write_text("a\nc\n")
    assert listed(language="made_up") == ["a", "c"]


def test_a_vocabulary_wants_common_words_that_matter_and_a_text_rare_ones():
    examples = [("the fine", "x"), ("the poor", "y")] * 30 + [("the superb", "x")] * 6
    selection, rows, _ = learned(examples, type="linear")

    def order(table):
        return sorted(["the", "fine", "superb"], key=lambda word: -table[rows[word]])

    assert order(selection.worth) == ["fine", "superb", "the"]
    assert order(selection.scorer.table) == ["superb", "fine", "the"]
