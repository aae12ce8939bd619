from benchmarks.words.rationales import shared_words, without_tags


def test_words_between_tags_are_rationales():
    text, spans = without_tags("it is <POS> a gem </POS> , <NEG> long </NEG>")
    assert [text[start:end].split() for start, end in spans] == [["a", "gem"], ["long"]]
    assert shared_words(text, spans, spans) == 3
    assert shared_words(text, spans, [[text.index("gem"), text.index(",") + 1]]) == 1
