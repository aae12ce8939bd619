"""A loaded model's vocabulary, in which any token indexer can find the hidden words."""

from allennlp.data import Vocabulary

from allennlp_budget.core.hidden_words import hash_in, hidden_form


class _HiddenRows(dict[str, int]):
    """Maps a word to its row, also where it has only the word's hidden form."""

    spellings: dict[int, str]
    """The vocabulary's words by row. A hidden one gets its spelling once a text has shown it."""

    def __missing__(self, word: str) -> int:
        row = self.get(hidden_form(word))
        if row is None:
            raise KeyError(word)
        self.spellings[row] = word
        return row

    def __contains__(self, word: object) -> bool:
        return word in self.keys() or hidden_form(str(word)) in self.keys()


def find_hidden_words(vocab: Vocabulary) -> None:
    """Let the vocabulary give a rare word its row, as the model's lexicon does."""
    rows = vocab.get_token_to_index_vocabulary("tokens")
    if not isinstance(rows, _HiddenRows) and any(hash_in(form) is not None for form in rows):
        rows = vocab._token_to_index["tokens"] = _HiddenRows(rows)
        rows.spellings = vocab.get_index_to_token_vocabulary("tokens")
