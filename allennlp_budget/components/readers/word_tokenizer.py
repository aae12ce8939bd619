from functools import lru_cache

from allennlp.data import Token, Tokenizer

from allennlp_budget.core.words import split_words

# A corpus has millions of words but few distinct ones, and a `Token` takes over 100 bytes.
_shared_token = lru_cache(maxsize=2**18)(Token)


@Tokenizer.register("budget_words")
class WordTokenizer(Tokenizer):
    """The tokenizer that the predictors use, for any reader that takes one.

    Registered as a `Tokenizer` with name "budget_words". Equal words share one `Token`, which
    holds the word's normal form and no offsets.
    """

    def tokenize(self, text: str) -> list[Token]:
        return list(map(_shared_token, split_words(text).forms))
