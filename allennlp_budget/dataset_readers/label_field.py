from allennlp.data import Vocabulary
from allennlp.data.fields import LabelField

UNSEEN_LABEL = -1


class OpenLabelField(LabelField):
    """A label that training may never have seen. It then gets an id that no prediction has."""

    __slots__ = ()

    def index(self, vocab: Vocabulary) -> None:
        labels = vocab.get_token_to_index_vocabulary(self._label_namespace)
        self._label_id = labels.get(str(self.label), UNSEEN_LABEL)
