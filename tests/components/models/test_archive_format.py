import tarfile

import pytest
from allennlp.models import load_archive

from allennlp_budget.errors import InputError


def test_a_newer_format_is_refused_before_its_model_is_built(archive_path, tmp_path):
    with tarfile.open(archive_path) as tar:
        tar.extractall(tmp_path, filter="data")
    version = tmp_path / "vocabulary" / "format_version_tags.txt"
    assert version.read_text() == "3\n"
    version.write_text("4\n")
    with pytest.raises(InputError, match=r"format version 4.*up to version 3"):
        load_archive(tmp_path, overrides={"model.a_later_key": 1})
