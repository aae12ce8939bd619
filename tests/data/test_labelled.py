import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.data.labelled import read_labelled
from allennlp_budget.errors import InputError

RECORDS = [{"text": "Déjà vu\u2028\x85", "label": "1"}, {"text": "None", "label": "NA"}]
CLEAN = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def read(folder, content):
    path = folder / "data.jsonl"
    path.write_bytes(content)
    return list(read_labelled(path))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "\n  \n\ufeff").encode(),
        CLEAN.rstrip("\n").encode(),
        CLEAN.replace('"1"', "1").encode(),
        CLEAN.replace('"1"', "1.0").encode(),
        CLEAN.replace('"1"', '" 1 "').encode(),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
    ids=range(12),
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert read(tmp_path, content) == RECORDS


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"good film", 'expected one JSON object such as {"text": "..."}, not "good film"'),
        (b"[1]", "expected one JSON object"),
        (b'{"body": "x", "label": "a"}', 'expected a string under "text"'),
        (b'{"text": ["x"], "label": "a"}', '"text" must be a string, not ["x"]'),
        (b'{"text": "x", "label": Infinity}', "number or boolean, not Infinity"),
        (b'{"text": "x", "label": ["a", "b"]}', 'only one label here, but this one has ["a", "b"]'),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    with pytest.raises(InputError) as error:
        read(tmp_path, CLEAN.encode() + b"\n" + line)
    assert str(error.value).startswith(f"{tmp_path / 'data.jsonl'}, line 4: ")
    assert cause in str(error.value)


def test_an_unreadable_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"data\.jsonl: the file holds no texts"):
        read(tmp_path, b"")
    with pytest.raises(InputError, match=r"data\.jsonl: .*Compressed file ended"):
        read(tmp_path, gzip.compress(CLEAN.encode())[:-12])
    with pytest.raises(InputError, match=r"absent\.jsonl: No such file"):
        list(read_labelled(tmp_path / "absent.jsonl"))


@given(st.lists(st.text(), min_size=1), st.booleans(), st.sampled_from(["utf-8", "utf-16"]))
def test_any_text_survives(tmp_path_factory, texts, escaped, encoding):
    lines = [json.dumps({"text": text, "label": "a"}, ensure_ascii=escaped) for text in texts]
    records = read(tmp_path_factory.getbasetemp(), "\n".join(lines).encode(encoding))
    assert [record["text"] for record in records] == texts
