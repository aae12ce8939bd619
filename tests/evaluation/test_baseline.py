from sklearn.feature_extraction.text import CountVectorizer

from allennlp_budget.evaluation.baseline import CharacterCounts


def test_the_character_counts_are_scikit_learn_s():
    texts, new = ["A Fine, fine film", "a finer\tfilm", "", "I a"], ["Fine films I like", " "]
    theirs = CountVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=2).fit(texts)
    found = CharacterCounts().fit(texts).transform(texts + new)
    assert found.toarray().tolist() == theirs.transform(texts + new).toarray().tolist()
