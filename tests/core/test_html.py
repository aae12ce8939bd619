"""What version 3 of the word rules knows of HTML, in everything that reads words."""

import html
from html.entities import html5

import numpy as np
import pytest

from allennlp_budget.core.batch import Batch
from allennlp_budget.core.fragment_text import fragment_texts
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.splitter import spell_forms
from allennlp_budget.core.words import normal_form, offsets_of, split_words, splitter_of
from allennlp_budget.inference.explaining import strongest

NAMES = [name for name in html5 if name.endswith(";")]


def spaced(text, rules=3):
    return " ".join(split_words(text, rules).forms)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("can&#39;t top&nbsp;up", "can't top up"),
        ("CAN&#X27;T TOP&NBSP;UP", "can't top up"),
        ("can&rsquo;t can&#146;t can&#0000039;t", "can't can't can't"),
        ("caf&eacute; CAF&EACUTE; Caf&Eacute; cafe&#x301;", "café café café café"),
        ("&Dagger; &dagger; &DAGGER; &Nbsp;", "‡ † †"),
        ("&fjlig;ord soft&shy;ly", "fjord softly"),
        ("&#x1F468;&zwj;&#x1F469;", "👨\u200d👩"),
        ("&#0; &#xD800; &#x110000; &#99999999999999999999999;", "\ufffd \ufffd \ufffd \ufffd"),
        ("AT&T AT&T; ?a&copy=1", "at & t at & t ; ? a & copy = 1"),
        ("&#39 &#; &#x; &#1a; &;", "& # 39 & # ; & # x ; & # 1a ; & ;"),
        ("&amp;lt; &amp;#39; &am&#112;;", "& lt ; & # 39 ; & amp ;"),
        ("&lt;b&gt; <b&gt; &lt;!-- a -->", "< b > < b > < ! - - a - - >"),
        ("<a href='?a&amp;b'>x&amp;y</a>", "x & y"),
    ],
)
def test_a_reference_is_the_character_that_it_stands_for(text, words):
    assert spaced(text) == words


def test_every_named_reference_reads_as_its_characters():
    for pattern in "&{} ", "a&{}b ":
        text = "".join(map(pattern.format, NAMES))
        assert spaced(text) == spaced(html.unescape(text).replace("<b", "< b"))


def test_an_upper_cased_name_reads_as_its_lower_case_where_html_has_that():
    lower = [name for name in NAMES if name.islower() and name.upper() not in html5]
    text = "".join(f"&{name} " for name in lower)
    assert spaced(text.upper()) == spaced(text)


def test_offsets_take_in_the_whole_of_a_reference():
    text = "<!-- a -->&Eacute;t&eacute;&nbsp;&lt;<b>can&#39;t &fjlig;"
    written = [text[start:end] for start, end in split_words(text).offsets]
    assert written == ["&Eacute;t&eacute;", "&lt;", "can&#39;t", "&fjlig;"]
    assert list(map(normal_form, written)) == ["été", "<", "can't", "fj"]


@pytest.mark.parametrize(
    "markup",
    [
        "<!-- a <b>note</b> -- &amp;\n-->",
        "<!---->",
        "<!-->",
        "<!--[if gte mso 9]><xml><o:Pixels>96</o:Pixels></xml><![endif]-->",
        "<!--[if mso]><style><!-- p {margin: 0} --></style><![endif]-->",
        "<!--[if !mso]><!-->",
        "<!--[if !mso]><!-- -->",
        "<!--<![endif]-->",
        "<![if !supportLists]>",
        "<![endif]>",
        "<style>p > a { color: red }</style>",
        '<STYLE type="text/css" scoped><!-- p {} --></STYLE >',
        "<script async>if (a<b && c) { write('<b>') }</script>",
        "<!DOCTYPE html>",
        '<!doctype HTML PUBLIC "-//W3C//DTD HTML 4.01//EN"\n"strict.dtd">',
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<?xml:namespace prefix = o ns = "urn:office" />',
    ],
)
def test_markup_is_no_word_and_hides_none(markup):
    text = f"one{markup}two{markup}three"
    assert spaced(text) == "one two three"
    assert spaced(f"{text}&#33;") == "one two three !"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<!-- my card", "< ! - - my card"),
        ("<!-- my card <!-- a note -->", "< ! - - my card"),
        ("<!--[if mso]>my card", "my card"),
        ("<style>my card", "my card"),
        ("<style>my card</script>", "my card"),
        ("<script src='a'/>my card<script>f()</script>", "my card"),
        ("<styles>my card</style>", "my card"),
        ("<!DOCTYPE html my card > 3", "< ! doctype html my card > 3"),
        ("<?xml my card > 3", "< ? xml my card > 3"),
    ],
)
def test_unclosed_markup_swallows_no_text(text, words):
    assert spaced(text) == words


@pytest.mark.parametrize(
    ("part", "words"),
    [
        ("<!--", 4),
        ("<style>", 0),
        ("<script ", 2),
        ("<!--<style></style ", 7),
        ("<![if ", 4),
        ('<!doctype "', 4),
        ("<?xml", 3),
        ("&#1", 3),
        ("&lt;<!--", 5),
    ],
)
def test_time_is_linear_in_the_number_of_openings(part, words):
    """A search to the end of the text from each would take minutes."""
    assert offsets_of([part * 300_000]).lengths.tolist() == [words * 300_000]


@pytest.mark.parametrize("rules", [1, 2])
def test_earlier_rules_know_only_tags(rules):
    text = "a&#39;b<!--c--><style>d</style>"
    assert spaced(text, rules) == "a & # 39 ; b < ! - - c - - > d"


@pytest.mark.parametrize(
    ("text", "dropped", "rules", "fragment"),
    [
        ("a <!--b--> can&#39;t c", 2, 3, "a can&#39;t"),
        ("a <style>b</style> c d", 2, 3, "a c"),
        ("a <style>b</style> c d", 3, 2, "a b c"),
        ("<!-- a <!-- b --> --> c", 8, 3, "< !-- a -->"),
        ("<!-- a <!-- b --> c", 13, 2, "<!-- a <!-- b -->"),
        ("<\u0338 <b x >", 3, 3, "<\u0338 < b >"),
        ("&amp x;", 2, 3, "&amp ;"),
    ],
)
def test_a_fragment_loses_the_markup_of_its_own_rules(text, dropped, rules, fragment):
    offsets = offsets_of([text], rules)
    kept = Packed.of([np.delete(np.arange(len(offsets.values)), dropped)])
    assert fragment_texts([text], offsets, kept, rules) == [fragment]


@pytest.mark.parametrize(
    ("text", "rules", "form"),
    [
        ("caf&eacute;", 3, "café"),
        ("&#1072;" * 30, 3, "а" * 30),
        ("ılık", 3, "ilik"),
        ("ılık", 2, "ılık"),
    ],
)
def test_an_unknown_word_is_spelt_as_its_normal_form(text, rules, form):
    rows, offsets = Lexicon({}, 1, rules).read_with_offsets([text])
    spelt, _ = splitter_of(rules).spell((text,), offsets.values, rows.values, rows.lengths, 1)
    assert spelt.tolist() == spell_forms((form,))[0].tolist()


@pytest.mark.parametrize(
    ("text", "rules", "weights"),
    [("ılık ILIK café caf&eacute;", 3, [2, 2]), ("ılık ILIK ilik", 2, [2, 1])],
)
def test_an_explanation_groups_the_words_that_the_model_takes_for_equal(text, rules, weights):
    batch = Batch.read([text], Lexicon({}, 1, rules), "word")
    [evidence] = strongest(batch, np.ones(len(batch.word_ids.values)))
    assert [weight for _, _, weight in evidence] == weights
