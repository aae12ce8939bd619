"""Labelling tools' files, nested fields, Parquet, and layouts that are easily misread."""

import datetime
import json
import random
import tarfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from allennlp_budget.data.dataset import open_dataset
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.errors import InputError
from allennlp_budget.schema.formats import ColumnNames
from tests.data.test_dataset import ROWS, read, table

OTHER = {"pos": "neg", "neg": "pos"}


def lines(rows):
    return "".join(json.dumps(each) + "\n" for each in rows)


def annotation(label, control="tone", **more):
    result = {"from_name": control, "type": "choices", "value": {"choices": [label]}}
    return {"result": [result], "was_cancelled": False} | more


def task(text, *annotations):
    data = {"review": text, "source": "web"}
    return {"id": len(text), "data": data, "annotations": list(annotations), "project": 4}


SAVED = {
    "studio.json": json.dumps([task(text, annotation(label)) for text, label in ROWS]),
    "studio_with_votes.json": json.dumps(
        [
            task(t, annotation(OTHER[a], was_cancelled=True), *map(annotation, (OTHER[a], a, a)))
            for t, a in ROWS
        ]
    ),
    "prodigy_choices.jsonl": lines(
        {"text": t, "options": [{"id": "pos"}], "accept": [a], "answer": "accept"} for t, a in ROWS
    ),
    "cats.jsonl": lines({"text": t, "cats": {a: True, OTHER[a]: False}} for t, a in ROWS),
    "cats_in_pairs.json": json.dumps([[t, {"cats": {a: 0.9, OTHER[a]: 0.1}}] for t, a in ROWS]),
    "nested.jsonl": lines({"doc": {"text": t}, "meta": {"label": a, "by": "x"}} for t, a in ROWS),
    "flair.tsv": table([(f"__label__{a}", t) for t, a in ROWS], None, delimiter="\t"),
    "spilled_last.csv": "v1,v2,,\n"
    + "".join(f"{a},{t}{',' * (2 - t.count(','))}\n" for t, a in ROWS),
    "spilled_first.csv": "text,label,\n"
    + "".join(f"{t},{a}{',' * (',' not in t)}\n" for t, a in ROWS),
}


@pytest.mark.parametrize("name", SAVED)
def test_each_gives_the_clean_file_s_rows(tmp_path, name):
    assert read(tmp_path / name, SAVED[name]) == ROWS


def test_annotators_who_tie_give_no_label_and_two_questions_need_a_choice(tmp_path):
    tasks = [task(t, annotation(a), annotation("en", "language")) for t, a in ROWS]
    tasks += [task("Tied", annotation("pos"), annotation("neg")), task("Not yet done")]
    with pytest.raises(InputError, match=r'any of \["tone", "language"\]'):
        read(tmp_path / "a.json", json.dumps(tasks))
    assert read(tmp_path / "a.json", label_columns=("tone",)) == ROWS
    assert read.notes == [
        "rows whose annotators tie: 1, the first at item 7",
        "rows without a label left out: 2, the first at item 7",
    ]
    with open_dataset(str(tmp_path / "a.json"), ReadOptions(), wants_label=False) as dataset:
        assert next(dataset.texts())["text"] == ROWS[0][0]


def test_prodigy_s_rejected_labels_are_not_true_unless_all_ask_about_one(tmp_path):
    answers = ["accept", "reject", "ignore"] * 2
    rows = [{"text": t, "label": a, "answer": b} for (t, a), b in zip(ROWS, answers, strict=True)]
    rows[3]["label"] = "neg"
    assert read(tmp_path / "a.jsonl", lines(rows)) == [ROWS[0], (ROWS[3][0], "neg")]
    assert 'answer "reject"' in read.notes[0]
    found = read(tmp_path / "a.jsonl", lines(each | {"label": "RUDE"} for each in rows))
    assert [label for _, label in found] == ["accept", "reject"] * 2


def test_a_path_names_a_nested_field_even_through_lists(tmp_path):
    rows = [
        {"turns": [{"said": t}, {"said": "Thanks"}], "by": [{"a": {"b": [a]}}]} for t, a in ROWS
    ]
    options = {"text_columns": ("turns.0.said",), "label_columns": ("by.a.b",)}
    assert read(tmp_path / "a.jsonl", lines(rows), **options) == ROWS
    with pytest.raises(InputError, match=r'no column "turns\.7\.said"'):
        read(tmp_path / "a.jsonl", text_columns=("turns.7.said",))


def test_parquet(tmp_path):
    day = datetime.date(2020, 1, 2)
    rows = [{"day": day, "review": t.encode(), "meta": {"sentiment": a}} for t, a in ROWS]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "no_suffix", row_group_size=4)
    assert read(tmp_path / "no_suffix") == ROWS
    with pytest.raises(InputError, match=r"b\.parquet: could not read the Parquet file"):
        read(tmp_path / "b.parquet", (tmp_path / "no_suffix").read_bytes()[:-20])


@pytest.mark.parametrize(
    "shape",
    [
        list,
        lambda rows: dict(zip(("text", "label"), map(list, zip(*rows, strict=True)), strict=True)),
    ],
)
def test_a_json_file_s_sets_are_named_and_can_be_chosen(tmp_path, shape):
    sets = {"train": shape(ROWS), "test": shape(ROWS[:2])}
    with pytest.raises(InputError, match=r"sets, \[\"train\", \"test\"\].*a\.json!train'"):
        read(tmp_path / "a.json", json.dumps(sets))
    assert read(tmp_path / "a.json!train") == ROWS
    with pytest.raises(InputError, match='nothing named "dev"'):
        read(tmp_path / "a.json!dev")


def test_a_quoted_fasttext_text_keeps_its_lines(tmp_path):
    rows = [("One\ntwo\nthree", "pos"), ("Four\nfive", "neg")]
    content = table([(f"__label__{a}", t) for t, a in rows], None, delimiter="\t")
    assert read(tmp_path / "a.tsv", content) == rows


def test_codes_under_a_class_s_name_are_classes(tmp_path):
    rows = [
        (f"Text number {n}", code)
        for n, code in enumerate(["1.1", "1.10", *map(str, range(40, 70))])
    ]
    assert read(tmp_path / "a.csv", table(rows, ("text", "Product category"))) == rows
    assert read(tmp_path / "a.csv", table(rows, ("text", "score")))[0][1] == {"value": 1.1}


@pytest.mark.parametrize(
    ("labels", "kept"),
    [
        (["0", "NA", "1"], 2),
        (["TRUE", "NA", "FALSE"], 2),
        (["EU", "NA", "#N/A"], 2),
        (["a", "none", "b"], 3),
    ],
)
def test_na_is_no_label_beside_numbers_and_may_be_one_beside_words(tmp_path, labels, kept):
    found = read(tmp_path / "a.csv", table([("Some text here", each) for each in labels]))
    assert (len(found), len(read.notes)) == (kept, 3 - kept)


def test_several_label_columns_are_targets(tmp_path):
    content = "text;heat;noise\nA warm room;1,5;2\nA loud room;NA;3\nA calm room;2,25;0,5\n"
    found = read(tmp_path / "a.csv", content, label_columns=("heat", "noise"))
    assert [label for _, label in found] == [
        {"heat": 1.5, "noise": 2},
        {"heat": 2.25, "noise": 0.5},
    ]


def test_remembered_names_are_used_where_the_file_has_them(tmp_path):
    rows = [(text, f"Dear customer, we are sorry to hear of {text}", a, "x") for text, a in ROWS]
    remembered = ColumnNames(("Asked",), ("Team",))
    content = table(rows, ("asked", "text", "team", "label"))
    assert read(tmp_path / "a.csv", content, remembered=remembered) == ROWS
    assert read(tmp_path / "b.csv", table(), remembered=remembered) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,label\n1,pos\n2,neg\n3,pos\n4,neg\n", "there is no text column"),
        ("a.arff", "@data\n'Fine film',pos\n'Dull film',neg\n", "this is ARFF, .* save it as CSV"),
        ("a.yml", "nlu:\n- intent: a\n", "this is YAML"),
        ("a.label", "A:b Some text\nA:c More text\n", "plain lines.*we read labels from CSV"),
    ],
)
def test_what_we_cannot_read_is_refused_with_advice_that_can_work(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, content)


def test_a_tar_whose_checksum_fails_is_refused(tmp_path):
    noise = random.Random(0).randbytes(9000).hex()
    (tmp_path / "a.csv").write_text(table([*ROWS, (noise, "pos")]), encoding="utf-8")
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz", compresslevel=0) as archive:
        archive.add(tmp_path / "a.csv", "a.csv")
    data = (tmp_path / "a.tar.gz").read_bytes()
    with pytest.raises(InputError, match="CRC"):
        read(tmp_path / "a.tar.gz", data.replace(b"A fine", b"A fire"))
