"""The archive's format version.

It is kept in the vocabulary, which every archive holds whatever its config says, and which can
be read before the model is built: a later format's model may have keys that we lack.
"""

from pathlib import Path

from allennlp.data import Vocabulary

from allennlp_budget.errors import InputError, shown

FORMAT_VERSION = 1
_NAMESPACE = "format_version_tags"  # AllenNLP adds no padding entry to a name that ends in "tags".


def stamp_format(vocab: Vocabulary) -> None:
    if not vocab.get_vocab_size(_NAMESPACE):
        vocab.add_token_to_namespace(str(FORMAT_VERSION), _NAMESPACE)


def check_format(archive_folder: Path) -> None:
    path = archive_folder / "vocabulary" / f"{_NAMESPACE}.txt"
    if not path.is_file():
        raise InputError(f"the archive is incomplete: it has no vocabulary/{path.name}")
    version = path.read_text(encoding="utf-8").strip()
    if not version.isdecimal() or int(version) > FORMAT_VERSION:
        raise InputError(
            f"the archive has format version {shown(version)}, but this allennlp-budget reads "
            f"up to version {FORMAT_VERSION}; upgrade allennlp-budget"
        )
