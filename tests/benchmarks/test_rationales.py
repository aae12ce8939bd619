from benchmarks.words.rationales import marked_words


def test_words_between_tags_are_rationales():
    words, is_marked = marked_words("it is <POS> a gem </POS> , <NEG> long </NEG>")
    assert words == ["it", "is", "a", "gem", ",", "long"]
    assert is_marked.tolist() == [False, False, True, True, False, True]
