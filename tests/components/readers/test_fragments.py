import copy

import numpy as np
import pytest
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Vocabulary
from allennlp.data.data_loaders import MultiProcessDataLoader
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cut import CutRule
from allennlp_budget.core.fragmenter import Fragmenter
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.scorer import FirstWords, Ranking
from allennlp_budget.core.threshold import Threshold
from allennlp_budget.training.epoch_loader import EpochLoader
from tests.corpus import planted, write_lines

LEXICON = Lexicon({"good": 1, "not": 2}, unknown_row=0)
RANKING = Ranking(np.array([0, 2, 1], np.float32))
STOCK_READER = {"type": "text_classification_json", "tokenizer": {"type": "budget_words"}}


def reader_of(kind, **params):
    return DatasetReader.from_params(Params({"type": kind, **copy.deepcopy(params)}))


def cutting(reader, scorers, unit="word"):
    """`scorers` stand for the reader's `selectors`, in their order."""
    by_name = dict(zip(dict(reader.plan), scorers, strict=True))
    fragmenters = [Fragmenter(by_name[name], Budget(at), None, None, 0) for name, at in reader.plan]
    return reader.with_fragmenters(LEXICON, fragmenters, unit)


def texts_of(instances):
    return [" ".join(instance["tokens"].human_readable_repr()) for instance in instances]


@pytest.fixture
def one_text(tmp_path):
    return write_lines(tmp_path / "one.jsonl", [{"text": "It is not GOOD", "label": "neg"}])


@pytest.mark.parametrize("kind", ["all_fragments", "sampled_fragments"])
def test_without_selectors_the_texts_stay_whole(kind, one_text):
    reader = reader_of(kind, budgets=[0.25])
    cutting(reader, [RANKING])
    assert texts_of(reader.read(one_text)) == ["it is not good"]


@pytest.mark.parametrize("base_reader", [{"type": "labelled_texts"}, STOCK_READER])
@pytest.mark.parametrize("budgets", [[0.25, 0.5], [0.25, 0.5, 1.0]])
def test_the_union_is_the_text_and_each_selectors_fragments(one_text, base_reader, budgets):
    reader = reader_of(
        "all_fragments", base_reader=base_reader, budgets=budgets, selectors=["a", "b"]
    )
    instances = list(cutting(reader, [RANKING, FirstWords()]).read(one_text))
    assert texts_of(instances) == ["it is not good", "good", "not good", "it", "it is"]
    assert {instance["label"].label for instance in instances} == {"neg"}


@given(st.lists(st.lists(st.sampled_from(["good", "not", "film"]), max_size=12), min_size=1))
def test_a_sampled_fragment_is_a_subsequence_at_one_of_the_budgets(tmp_path_factory, texts):
    records = [{"text": " ".join(words), "label": row} for row, words in enumerate(texts)]
    path = write_lines(tmp_path_factory.getbasetemp() / "drawn.jsonl", records)
    reader = cutting(reader_of("sampled_fragments", budgets=[0.25, 1]), [RANKING])
    for row, (words, instance) in enumerate(zip(texts, reader.read(path), strict=True)):
        fragment, remaining = instance["tokens"].human_readable_repr(), iter(words)
        assert len(fragment) in ((len(words) + 3) // 4, len(words))
        assert all(word in remaining for word in fragment)
        assert instance["label"].label == str(row)


def test_epochs_draw_different_budgets_and_the_seed_repeats_them(tmp_path):
    path = write_lines(tmp_path / "train.jsonl", planted(60, seed=0))
    whole = reader_of("sampled_fragments")
    reader = cutting(whole, [RANKING])
    vocab = Vocabulary.from_instances(whole.read(path))

    def two_epochs(seed):
        loader = EpochLoader(
            lambda: MultiProcessDataLoader(reader, path, batch_size=1), vocab, seed
        )
        return [[b["tokens"]["tokens"]["tokens"].size(1) for b in loader] for _ in range(2)]

    first, second = two_epochs("a")
    assert len(first) == len(second) == 60
    assert sum(one != other for one, other in zip(first, second, strict=True)) > 40
    assert two_epochs("a") == [first, second] != two_epochs("b")


def test_a_selectors_own_choice_is_a_fragment_even_at_the_full_budget(one_text):
    fragmenter = Fragmenter(RANKING, Budget(1), None, None, 0, CutRule(Threshold(0)))
    reader = reader_of("all_fragments", budgets=[1]).with_fragmenters(LEXICON, [fragmenter])
    assert texts_of(reader.read(one_text)) == ["it is not good", "not good"]


def test_workers_read_each_text_once(tmp_path):
    path = write_lines(tmp_path / "train.jsonl", planted(9, seed=0))
    reader = cutting(reader_of("all_fragments", budgets=[0.5]), [RANKING])
    loader = MultiProcessDataLoader(reader, path, batch_size=4, num_workers=2)
    assert sorted(texts_of(loader.iter_instances())) == sorted(texts_of(reader.read(path)))


def test_a_base_reader_with_another_tokenizer_is_refused():
    with pytest.raises(ConfigurationError, match=r"WhitespaceTokenizer.*budget_words"):
        reader_of("all_fragments", base_reader=STOCK_READER | {"tokenizer": {"type": "whitespace"}})
