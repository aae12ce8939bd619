"""Archives that were made to do harm. Each would write the file `sign`."""

import gzip
import io
import json
import tarfile
from pathlib import Path

import pytest
import torch

from allennlp_budget import load
from allennlp_budget.errors import InputError


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture
def sign(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch"))
    yield tmp_path / "sign"
    assert not (tmp_path / "sign").exists()
    assert not list((tmp_path / "scratch").iterdir())


@pytest.fixture
def altered(archive_path, tmp_path):
    def write(files=(), links=(), **model):
        with tarfile.open(archive_path) as source:
            own = {each.name: source.extractfile(each).read() for each in source if each.isfile()}
        config = json.loads(own["config.json"])
        own["config.json"] = json.dumps(config | {"model": config["model"] | model}).encode()
        with tarfile.open(tmp_path / "model.tar.gz", "w:gz", compresslevel=1) as archive:
            for name, target in dict(links).items():
                link = tarfile.TarInfo(name)
                link.type, link.linkname = tarfile.SYMTYPE, str(target)
                archive.addfile(link)
            for name, data in (own | dict(files)).items():
                member = tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
        return tmp_path / "model.tar.gz"

    return write


def test_no_member_lands_outside_the_temporary_folder(altered, sign):
    names = "../../sign", str(sign), "vocabulary/../../../sign", "door/sign"
    path = altered(dict.fromkeys(names, b"x"), {"door": sign.parent, "weights.th": sign})
    assert load(path).predict(["superb lovely"])[0].label == "pos"


@pytest.mark.parametrize("is_zip", [True, False])
def test_pickled_code_is_not_run(altered, sign, monkeypatch, is_zip):
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")  # As torch 1.12 behaves.
    file = io.BytesIO()
    torch.save({"weight": Touch(sign)}, file, _use_new_zipfile_serialization=is_zip)
    with pytest.raises(InputError, match=r"its weights would run|not in torch's zip format"):
        load(altered({"weights.th": file.getvalue()}))


def test_the_config_cannot_name_code_or_other_files(altered, sign):
    for model, message in [
        ({"embedder": {"type": "subprocess.call", "args": ["touch", str(sign)]}}, "no registered"),
        ({"embedder": "os.abort"}, "no registered TokenEmbedder"),
        ({"type": "os.abort"}, "no registered Model"),
        ({"embedder": {"type": "pretrained_transformer", "model_name": "x"}}, "other files"),
        ({"embedder": {"_pretrained": {"archive_file": "x"}}}, "another archive"),
        ({"type": "from_archive", "archive_file": "x"}, "has no budgets"),
    ]:
        with pytest.raises(InputError, match=message):
            load(altered(**model))
    with pytest.raises(InputError, match="could not load the model"):
        load(altered({"config.json": b"{model: importstr '/dev/null'}"}))


def test_an_archive_past_the_limit_is_refused_unread(tmp_path):
    member = tarfile.TarInfo("weights.th")
    for gib, message in (3, "not a whole model archive"), (33, "more than the limit of 32 GiB"):
        member.size = gib * 2**30
        (tmp_path / "model.tar.gz").write_bytes(gzip.compress(member.tobuf()))
        with pytest.raises(InputError, match=message):
            load(tmp_path)
