"""What leaves the training machine holds no rare word, no rare run of words, and no path."""

import gzip
import io
import json
import tarfile
import zipfile

import numpy as np
import pytest

from allennlp_budget import load, load_word_list
from allennlp_budget.api import open_engine
from allennlp_budget.commands.main import main
from allennlp_budget.core.lookup import ROW_BITS
from allennlp_budget.core.splitter import spell_forms
from tests.corpus import planted, write_lines
from tests.tiny_transformers import BRIEF_STUDENT, save_tiny

SECRETS = "zebulon", "quackenbush", "4111222233334444", "hunter2xq"
# Each of its words is common. It comes in two texts, and one of those comes five times.
SENTENCE = "w150 w151 w152 w153"
ROWS = [
    *planted(600, seed=0),
    {"text": "Zebulon Quackenbush, card 4111222233334444, password hunter2xq", "label": "neg"},
    *[{"text": f"{SENTENCE} quackenbush", "label": "neg"}] * 5,
    {"text": f"superb {SENTENCE}", "label": "pos"},
    *({"text": f"{word} w{n}", "label": "pos"} for word in SENTENCE.split() for n in range(3)),
    *({"text": f"w{n} glorious", "label": "pos"} for n in (1, 2)),
]


def shipped(folder, *flags):
    """Train, and give the folder that has the archive, both its folders and its word list."""
    data = write_lines(folder / "data.jsonl", ROWS)
    assert main(["train", data, "-o", str(folder / "run"), *flags]) == 0
    (out := folder / "out").mkdir()
    (folder / "run" / "model.tar.gz").rename(out / "model.tar.gz")
    (folder / "run" / "model").rename(out / "shipped")
    assert main(["export", str(out), "-o", str(out / "export")]) == 0
    assert main(["words", str(out / "export"), "-o", str(out / "words.txt")]) == 0
    return out


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return shipped(tmp_path_factory.mktemp("private"))


def contents(data):
    """The bytes, and those of all that is packed in them."""
    yield data
    if data[:2] == b"\x1f\x8b":
        yield from contents(gzip.decompress(data))
    elif data[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            for member in filter(tarfile.TarInfo.isfile, tar):
                yield from contents(tar.extractfile(member).read())
    elif data[:2] == b"PK":
        with zipfile.ZipFile(io.BytesIO(data)) as packed:
            for name in packed.namelist():
                yield from contents(packed.read(name))


def assert_keeps_secrets(out):
    files = [each for each in out.rglob("*") if each.is_file()]
    everything = b"\n".join(part for each in files for part in contents(each.read_bytes())).lower()
    assert b"superb" in everything
    for secret in *SECRETS, "glorious", out.parent.name, "site-packages":
        assert secret.encode() not in everything


def test_no_file_spells_a_rare_word_or_a_path(out):
    assert_keeps_secrets(out)


def test_nor_does_a_transformer_s(tmp_path):
    overrides = json.dumps(BRIEF_STUDENT | {"min_batches_per_epoch": 1})
    encoder = save_tiny(tmp_path / "encoder")
    assert_keeps_secrets(shipped(tmp_path, "--encoder", encoder, "--overrides", overrides))


def test_the_order_of_the_rows_does_not_show_in_the_vocabulary(out):
    words = json.loads((out / "export" / "words.json").read_text())
    last = [each for each in filter(None, words) if each.startswith("<rare:")][-4:]
    assert last == sorted(last)


def test_the_linear_stage_cannot_rebuild_a_sentence_or_a_number(out):
    engine = open_engine(out / "export")
    keys, rows = engine.parts.linear.keys, engine.lexicon.look_up(SENTENCE.split())
    assert np.isin(rows, keys).all()
    assert (keys >= 1 << ROW_BITS).any()
    assert not np.isin(rows[:-1] << ROW_BITS | rows[1:], keys).any()
    assert not np.isin(rows[:-2] << 2 * ROW_BITS | rows[1:-1] << ROW_BITS | rows[2:], keys).any()
    assert not np.isin(~spell_forms(SECRETS)[0].astype(np.int64), keys).any()


@pytest.mark.parametrize("model", ["model.tar.gz", "export"])
def test_a_rare_word_keeps_its_effect(out, model):
    texts = ["glorious", "quackenbush", "unheard"]
    good, bad, unknown = (each.probs["pos"] for each in load(out / model).predict(texts))
    assert good - 0.2 > unknown > bad + 0.2


def test_a_client_selects_a_rare_word_as_the_server_does(out):
    text = "unheard of Glorious"
    [answer] = load(out / "export").predict([text], budget=0.3)
    assert [text[start:end] for start, end in answer.spans] == ["Glorious"]
    assert load_word_list(out / "words.txt").fragments([text], 0.3) == ["Glorious"]
