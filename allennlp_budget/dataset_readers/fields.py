"""The fields of an instance: `tokens`, or `premise` and `hypothesis`; and `label`."""

from allennlp.data import Instance, Vocabulary
from allennlp.data.fields import LabelField, TextField
from allennlp.data.token_indexers import SingleIdTokenIndexer, TokenIndexer

from allennlp_budget.files.records import PAIR

SINGLE = ("tokens",)
UNSEEN_LABEL = -1
_INDEXERS: dict[str, TokenIndexer] = {"tokens": SingleIdTokenIndexer()}


class OpenLabelField(LabelField):
    """A label that training may never have seen. It then gets an id that no prediction has."""

    __slots__ = ()

    def index(self, vocab: Vocabulary) -> None:
        labels = vocab.get_token_to_index_vocabulary(self._label_namespace)
        self._label_id = labels.get(str(self.label), UNSEEN_LABEL)


def sides_in(instance: Instance) -> dict[str, TextField]:
    fields = {name: instance.fields.get(name) for name in (*SINGLE, *PAIR)}
    return {name: field for name, field in fields.items() if isinstance(field, TextField)}


def words_in(instance: Instance) -> dict[str, list[str]]:
    return {
        name: [token.text or "" for token in field.tokens]
        for name, field in sides_in(instance).items()
    }


def label_in(instance: Instance) -> str:
    return str(instance["label"].human_readable_repr())


def apply_word_indexers(instance: Instance) -> None:
    for field in sides_in(instance).values():
        field.token_indexers = _INDEXERS
