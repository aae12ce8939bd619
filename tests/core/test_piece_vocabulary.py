from collections import Counter
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from allennlp_budget.core.piece_vocabulary import PieceVocabulary
from allennlp_budget.core.pieces import Pieces

LETTERS = "abcdefghijklmnopqrstuvwxyz"
CORPUS = ["the splendid player played splendidly", "dreadful plays are dreadfully tedious"] * 20
CORPUS += [" ".join(LETTERS), *(f"a{each}" for each in LETTERS)]
KINDS = "word piece", "bytes", "unigram"


@cache
def pieces_of(kind):
    """Ranked on texts that have one word."""
    usual = {"vocab_size": 400, "special_tokens": ["[PAD]", "[UNK]"], "show_progress": False}
    model, splitter, trainer = {
        "word piece": (
            models.WordPiece(unk_token="[UNK]"),
            pre_tokenizers.Whitespace(),
            trainers.WordPieceTrainer(**usual),
        ),
        "bytes": (
            models.BPE(),
            pre_tokenizers.ByteLevel(),
            trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **usual),
        ),
        "unigram": (
            models.Unigram(),
            pre_tokenizers.Metaspace(),
            trainers.UnigramTrainer(unk_token="[UNK]", **usual),
        ),
    }[kind]
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = splitter
    tokenizer.train_from_iterator(CORPUS, trainer)
    order = PieceVocabulary(tokenizer.to_str()).ranked(Counter(tokenizer.encode("dreadful").ids))
    return Pieces(tokenizer.to_str(), 512, order=np.array(order))


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=25)
@given(st.lists(st.sampled_from(CORPUS[:2]) | st.text(LETTERS, min_size=1), max_size=4), st.data())
def test_any_size_spells_the_same_text_with_the_same_ids(kind, words, data):
    whole, text = pieces_of(kind), " ".join(words)
    size = data.draw(st.integers(1, len(whole.ranked)))
    [wanted], [found] = whole.encode([text]), whole.knowing(size).encode([text])
    assert "".join(found.tokens).replace("##", "") == "".join(wanted.tokens).replace("##", "")
    assert found.ids == [PieceVocabulary(whole.tokenizer).ids[each] for each in found.tokens]
    assert set(found.ids) <= set(whole.ranked[: max(size, whole.least_size)])


@pytest.mark.parametrize("kind", KINDS)
def test_a_counted_word_stays_whole_while_another_falls_apart(kind):
    whole = pieces_of(kind)
    assert sorted(whole.ranked) == list(range(len(whole.ranked)))
    [wanted] = whole.encode(["dreadful"])
    size = 1 + max(whole.ranked.tolist().index(each) for each in wanted.ids)
    assert size <= whole.least_size + len("dreadful")
    small = whole.knowing(size)
    assert small.encode(["dreadful"])[0].ids == wanted.ids
    assert len(small.encode(["splendid"])[0]) > len(whole.encode(["splendid"])[0])
