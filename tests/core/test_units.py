from itertools import groupby

import pytest

from allennlp_budget.components.readers.units import units_of_words
from allennlp_budget.core.units import unit_numbers
from allennlp_budget.core.words import split_words


def split(unit, text, phrases=None):
    starts, ends = split_words(text).offsets.T
    numbers = unit_numbers(unit, text, starts, phrases)
    runs = [list(run) for _, run in groupby(range(len(starts)), numbers.__getitem__)]
    return [text[starts[run[0]] : ends[run[-1]]] for run in runs]


@pytest.mark.parametrize(
    ("joint", "sentences"),
    [
        (" ", ["Mr. J. Smith paid $3.50, twice.", '"Why?!"', "Well...", "no"]),
        (" ", ["I didn't.", "It isn’t.", "It is John's.", "So"]),
        (" ", ["it was dull . . .", "really !"]),
        ("\r\n", ["A title", "Its text"]),
        ("<br /><br />", ["One.", "Two", "Three"]),
        ("", ["很好。", "真的吗？！", "「对。」", "好"]),
        ("", []),
    ],
)
def test_sentences(joint, sentences):
    assert split("sentence", joint.join(sentences)) == sentences


def test_without_a_parse_phrases_end_at_punctuation():
    phrases = ["At 10:30,", "1,000 well-fed fans", "(or so)", "left -", "fast.", "Why"]
    assert split("phrase", " ".join(phrases)) == phrases


def test_a_parse_gives_the_phrases_and_not_the_sentences():
    text, spans = "not so bad, in New York", [[15, 23], [0, 10]]
    assert split("phrase", text, spans) == ["not so bad", ", in", "New York"]
    assert split("sentence", text, spans) == [text]


def test_words_without_their_text():
    assert units_of_words("sentence", ["fine", "!", "so", "what"]).tolist() == [0, 0, 1, 1]
