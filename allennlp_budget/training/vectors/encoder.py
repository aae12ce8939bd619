from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from allennlp.data import Vocabulary
from sklearn.preprocessing import normalize

from allennlp_budget.components.models.pretrained import encoder_at, pretrained_source, tokenizer_at
from allennlp_budget.core.lexicon import WordIds
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.words import split_words
from allennlp_budget.fitting.corpus import counts_of
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.training.vectors.source import WordVectors


@WordVectors.register("encoder")
class EncoderVectors(WordVectors):
    """From a transformer's table of word pieces. No layer of it is run.

    Registered as `WordVectors` with name "encoder".

    # Parameters

    model_name : `str`
        A Hugging Face model: its name on the hub, or its folder.
    new_words : `int`, optional (default = `30000`)
        So many of the tokenizer's first whole words are added to the model's vocabulary.
    """

    def __init__(self, model_name: str, new_words: int = 30_000) -> None:
        self._name, self._new_words = model_name, new_words

    @cached_property
    def _opened(self) -> tuple[Any, Matrix]:
        with pretrained_source(Vocabulary(), self._name, from_archive=False) as source:
            tokenizer = tokenizer_at(source).backend_tokenizer
            table = encoder_at(source).get_input_embeddings().weight
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer, normalize(table.detach().float().numpy())

    def new_words(self) -> Sequence[str]:
        tokenizer, _ = self._opened
        pieces = tokenizer.decode_batch([[row] for row in range(tokenizer.get_vocab_size())])
        split = (split_words(each).forms for each in pieces)
        words = list(dict.fromkeys(each[0] for each in split if len(each) == 1))
        whole = [
            word for word, own in zip(words, self._pieces(words), strict=True) if len(own) == 1
        ]
        return whole[: self._new_words]

    def vectors(self, forms: Sequence[str], texts: Packed) -> Matrix:
        table = self._opened[1]
        counts = counts_of(Packed.of(self._pieces(forms)), len(table))
        return np.asarray(normalize(counts) @ table, np.float32)

    def _pieces(self, words: Sequence[str]) -> list[WordIds]:
        """As they would be in the middle of a text."""
        spaced = [word and f" {word}".encode(errors="replace").decode() for word in words]
        encodings = self._opened[0].encode_batch(spaced, add_special_tokens=False)
        return [np.array(each.ids, np.int64) for each in encodings]
