from itertools import groupby

import pytest

from allennlp_budget.components.readers.units import units_of_words
from allennlp_budget.core.units import unit_numbers
from allennlp_budget.core.words import split_words
from allennlp_budget.schema.formats import WORD_RULES


def split(unit, text, phrases=None, rules=WORD_RULES):
    starts, ends = split_words(text, rules).offsets.T
    numbers = unit_numbers(unit, text, starts, phrases, rules)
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
        ("&nbsp;", ["&quot;Caf&eacute;?&quot;", "I didn&#39;t.", "Mr&#46; Li&#33;", "No"]),
        ("&#10;", ["One &lt;br&gt; line", "Two"]),
        ("</P><p>", ["One <!-- No. <br>\n --> line", "Two <style>a {}\nb {}</style> too"]),
        ("</h1>", ["A <a\nhref='x. y'>long</a> title", "Its <b>text</b> too"]),
    ],
)
def test_sentences(joint, sentences):
    assert split("sentence", joint.join(sentences)) == sentences


def test_without_a_parse_phrases_end_at_punctuation():
    phrases = ["At 10:30,", "1,000 well-fed fans", "(or so)", "left -", "fast.", "Why"]
    assert split("phrase", " ".join(phrases)) == phrases


def test_the_semicolon_of_a_reference_ends_no_phrase():
    phrases = ["Fish &amp; chips,", "caf&eacute; food;", "so"]
    assert split("phrase", "&nbsp;".join(phrases)) == phrases


@pytest.mark.parametrize("rules", [1, 2])
def test_earlier_rules_find_the_ends_in_the_text_as_it_is_written(rules):
    assert split("phrase", "a &amp; b<br>c", rules=rules) == ["a &amp;", "b", "c"]
    assert split("sentence", "a.&nbsp;b<!--\n-->", rules=rules) == ["a.&nbsp;b<!--", "-->"]


def test_a_parse_gives_the_phrases_and_not_the_sentences():
    text, spans = "not so bad, in New York", [[15, 23], [0, 10]]
    assert split("phrase", text, spans) == ["not so bad", ", in", "New York"]
    assert split("sentence", text, spans) == [text]


def test_words_without_their_text():
    assert units_of_words("sentence", ["fine", "!", "so", "what"]).tolist() == [0, 0, 1, 1]
