"""Files as people save them."""

import csv
import gzip
import io
import json
import shutil
import sys
import tarfile
import tracemalloc
import zipfile

import openpyxl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from allennlp_budget.data import unpacking
from allennlp_budget.data.dataset import open_dataset
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.errors import InputError

ROWS = [
    ("A fine film, and well acted", "pos"),
    ('They call it "art"; it is dull', "neg"),
    ("Déjà vu for 5 € a ticket", "neg"),
    ("None", "pos"),
    ("NA", "neg"),
    ("Loved every minute of it", "pos"),
]
OBJECTS = [{"review": text, "sentiment": label} for text, label in ROWS]


def table(rows=ROWS, header=("text", "label"), **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([*filter(None, [header]), *rows])
    return out.getvalue()


def read(path, content=None, **options):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with open_dataset(str(path), ReadOptions(**options)) as dataset:
        rows = [(record["text"], record["label"]) for record in dataset.labelled()]
        read.notes = dataset.notes.lines()
    return rows


SAVED = {
    "commas.csv": table(),
    "semicolons.csv": "sep=;\n" + table(delimiter=";"),
    "bars.txt": table(delimiter="|", lineterminator="\r"),
    "tabs": "".join(f"{label}\t{text}\n" for text, label in ROWS),
    "no_header.csv": table(header=None, quoting=csv.QUOTE_ALL),
    "unknown_names.csv": table(header=("Rezension", "Urteil"), delimiter=";"),
    "backslashes.csv": table(doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL),
    "single_quotes.csv": table(quotechar="'", quoting=csv.QUOTE_ALL),
    "form.csv": table(header=("What did you think of the film, in a few words?", "Sentiment")),
    "wide_title.csv": "Report,Complaints Q3\n" + table(header=("text", "team")),
    "label_text.csv": table(
        [(t, x, x.upper()) for t, x in ROWS], ("sentence", "label", "label_text")
    ),
    "entities.json": "\n".join(
        json.dumps(o | {"names": [{"text": "x"}]}, indent=1) for o in OBJECTS
    ),
    "title.csv": "Reviews, March\n\n" + table().replace("pos\r\n", "pos\r\n,\r\n"),
    "empty_columns.csv": table(
        [("", t, "", x) for t, x in ROWS], ("", " Review Text", "", "CLASS")
    ),
    "pandas.csv": table([(n, *row) for n, row in enumerate(ROWS)], ("", 0, 1)),
    "joined.csv": table(ROWS[:3]) + "\ufeff" + table(ROWS[3:]),
    "respelled.csv": table().replace("it,pos", "it, POS ").replace("NA,neg", "NA,Neg."),
    "excel.txt": table(delimiter="\t").encode("utf-16"),
    "no_mark.csv": table().encode("utf-16-le"),
    "packed.csv.gz": gzip.compress(table().encode("utf-8-sig")),
    "fasttext.txt": "".join(f"__label__{label} {text}\n\n" for text, label in ROWS),
    "lines.json": "\n".join(map(json.dumps, OBJECTS)),
    "array.json": json.dumps(OBJECTS, indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": OBJECTS}),
    "columns.json": json.dumps({k: dict(enumerate(o[k] for o in OBJECTS)) for k in OBJECTS[0]}),
}


@pytest.mark.parametrize("name", SAVED)
def test_each_form_reads_the_same_from_a_file_and_from_standard_input(tmp_path, monkeypatch, name):
    assert read(tmp_path / name, SAVED[name]) == ROWS
    with (tmp_path / name).open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert read("-") == ROWS


@pytest.mark.parametrize("name", ["commas.csv", "array.json", "lines.json", "windows.csv"])
def test_a_stream_longer_than_its_head_loses_no_row(tmp_path, monkeypatch, name):
    texts = [f"review number {n}, {'so ' * 30}good" for n in range(6000)] + ["it’s a café"]
    content = {
        "commas.csv": table(zip(texts), ["text"]).encode(),
        "windows.csv": table(zip(texts), ["text"]).encode("cp1252"),
        "array.json": json.dumps([{"body": text} for text in texts]).encode(),
        "lines.json": "\n".join(json.dumps({"body": text}) for text in texts).encode(),
    }[name]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(content))))
    with open_dataset("-", ReadOptions(), wants_label=False) as dataset:
        assert [record["text"] for record in dataset.texts()] == texts


@pytest.mark.parametrize(
    ("start", "row", "end"),
    [("", "%s\n", ""), ("text\n", '"%s"\n', ""), ("", '{"text": "%s"}\n', ""), ("[", '"%s",', "]")],
)
def test_a_stream_is_not_held_in_memory(monkeypatch, start, row, end):
    content = (start + row % ("so good " * 125) * 40_000 + end).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(content))))
    tracemalloc.start()
    try:
        with open_dataset("-", ReadOptions(), wants_label=False) as dataset:
            assert sum(1 for _ in dataset.rows()) == 40_000
        assert tracemalloc.get_traced_memory()[1] < len(content) / 3
    finally:
        tracemalloc.stop()


def test_a_rows_number_gives_its_place(tmp_path):
    (tmp_path / "a.csv").write_text('text\n"two\nlines"\nthe next\n')
    with open_dataset(str(tmp_path / "a.csv"), ReadOptions(), wants_label=False) as dataset:
        assert list(dataset.rows()) == [(2, {"text": "two\nlines"}), (4, {"text": "the next"})]
        assert dataset.place(4) == f"{tmp_path / 'a.csv'}, line 4"


def test_a_workbook_with_a_title_and_a_second_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Exported reviews"])
    sheet = book.create_sheet("Data")
    for row in [["March"], [], [None, "Text", "Stars"], *([None, t, 1.0] for t, _ in ROWS)]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == [(text, "1") for text, _ in ROWS]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r'any of the sheets \["Data", "Data Copy"\]'):
        read(tmp_path / "a.xlsx")
    assert len(read(tmp_path / "a.xlsx!Data")) == len(ROWS)


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_a_folder_for_each_class(tmp_path, packing):
    path = tmp_path / "top" / "reviews"
    for number, (text, label) in enumerate(ROWS):
        (path / label).mkdir(parents=True, exist_ok=True)
        (path / label / f"{number}.txt").write_text(text, encoding="utf-8-sig")
    for junk in "pos/.DS_Store", "neg/Thumbs.db", "README.md":
        (path / junk).write_bytes(b"\0\1\2")
    if packing:
        path = shutil.make_archive(tmp_path / "packed", packing, path.parent)
    assert sorted(read(path)) == sorted(ROWS)


def test_an_archive_with_several_files_needs_a_choice(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../train.csv", table())
        archive.writestr("test.csv", table(ROWS[:2]))
        archive.writestr("__MACOSX/._test.csv", "\0")
    with pytest.raises(InputError, match=r'several sets, \["test.csv", "train.csv"\]'):
        read(tmp_path / "a.zip")
    assert read(tmp_path / "a.zip!train.csv") == ROWS


@pytest.mark.parametrize("separator", [",", "\t"])
def test_stray_quotes_swallow_no_row(tmp_path, separator):
    texts = ['"Great" film it is', '"Never closed at all', "in between them", 'a 12" record', "x"]
    lines = [f"{text}{separator}a\n" for text in ["text", *texts]]
    content = "".join(lines).replace("a\n", "label\n", 1)
    assert read(tmp_path / "a.csv", content) == [(text, "a") for text in texts]
    assert read.notes == ["rows whose stray quotes were kept as text: 2, the first at line 2"]


def test_what_is_left_out_or_joined_is_counted(tmp_path):
    content = 'Title\ntext,label\n"two\nlines",a\n\nno label, \n,a\nb,A\nno label again\n'
    assert read(tmp_path / "a.csv", content) == [("two\nlines", "a"), ("", "a"), ("b", "a")]
    assert read.notes == [
        "title rows left out: 1, the first at line 1",
        "rows that span several lines: 1, the first at line 3",
        "empty rows left out: 1, the first at line 5",
        "rows without a label left out: 2, the first at line 6",
        "rows with an empty text: 1, the first at line 7",
        "labels joined with one that differs only in case or form: 1, the first at line 8",
    ]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["3,5", "1.234,5", "1,250", "−2", "NA"], [3.5, 1234.5, 1.25, -2]),
        (["3.5", "$1,234.5", "1,250", "(2)", "１．５"], [3.5, 1234.5, 1250, -2, 1.5]),
    ],
)
def test_numeric_targets(tmp_path, cells, values):
    content = table([("some text here", cell) for cell in cells], ("text", "price"), delimiter=";")
    assert [label["value"] for _, label in read(tmp_path / "a.csv", content)] == values


def test_whole_numbers_are_classes_and_a_compound_is_one(tmp_path):
    labels = [str(n % 77) for n in range(400)] + ["1#2"]
    assert [x for _, x in read(tmp_path / "a.csv", table(("a b c", x) for x in labels))] == labels


def test_the_label_is_found_in_a_file_that_is_sorted_by_it(tmp_path):
    rows = [(f"text number {n} here", "web", "ab"[n // 900]) for n in range(1000)]
    assert read(tmp_path / "a.csv", table(rows, None))[-1] == ("text number 999 here", "b")


def test_the_users_choices_win(tmp_path):
    rows = [("Заголовок", "Текст статьи", "x", "2")]
    content = table(rows, ("title", "body", "label", "stars")).encode("cp1251")
    options = {"text_columns": ("Title", "2"), "label_columns": ("stars",), "encoding": "cp1251"}
    found = read(tmp_path / "a.csv", content, task="regression", **options)
    assert found == [("Заголовок\nТекст статьи", {"value": 2})]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            table([(t, t[::-1], x) for t, x in ROWS], ("title", "body", "label")),
            {},
            'the text could be in any of "title", "body"; choose with --text-column',
        ),
        (
            table([(t, x, x[0]) for t, x in ROWS], ("text", "topic", "sentiment")),
            {},
            'the label could be in any of "topic", "sentiment"',
        ),
        (table(), {"label_columns": ("y",)}, 'no column "y"; the columns are "text", "label"'),
        (table() + "good, very good,pos\n", {}, "line 8: 3 cells, but the table has 2 columns"),
        (
            table() + "both,pos|neg\n",
            {"task": "classification"},
            r'line 8: a text can have only one label here, .* "pos\|neg"; .* --task multilabel',
        ),
        (
            "text\tlabel\na\t1\nb\t2\nc\t1,2",
            {},
            'line 4: "1,2" may be several labels or one number',
        ),
        ("__label__a __label__b text", {"task": "classification"}, "line 1: .* only one label"),
        ('text,label\na,"1,250"\nb,7', {"task": "regression"}, 'line 2: the comma in "1,250"'),
        (table((f"text {n}", n + 0.5) for n in range(9)) + "b,high", {}, 'line 11: .* not "high"'),
        (table().encode("cp1252"), {"encoding": "utf-8"}, "line 4: byte 0xe9 is not UTF-8"),
        (table(), {"encoding": "rot13"}, 'there is no encoding "rot13"'),
        (bytes(range(256)) * 9, {}, "this is no text"),
        ('[{"text": "a", "label": 1},\n{"text": ', {}, "line 2: this is not valid JSON"),
        ('[{"text": "a", "label": 1},\n', {}, "line 2: this is not valid JSON"),
        (b"PK\3\4 cut off", {}, "could not unpack it"),
        ("just some text\nand some more\n", {}, "found no labels"),
    ],
    ids=range(16),
)
def test_what_cannot_be_read_is_named(tmp_path, content, options, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.csv", content, **options)


@pytest.mark.parametrize(
    "lines",
    [
        ["Well, it was fine", "", "No, not at all", '"Dull, he said', "Yes, very", "Yes, no"],
        ["[Spoiler] He dies", "(3 stars) fine"],
        ["text"],
    ],
)
def test_plain_lines_stay_as_they_are(tmp_path, lines):
    (tmp_path / "a.txt").write_text("\n".join(lines))
    with open_dataset(str(tmp_path / "a.txt"), ReadOptions(), wants_label=False) as dataset:
        assert [record["text"] for record in dataset.texts()] == lines


LINES = [f"the film number {n} was far better than we feared" for n in range(8)]


@pytest.mark.parametrize(
    ("lines", "texts"),
    [
        ([f"Well, {line}" for line in LINES],) * 2,
        ([f"{line} for $1,000" for line in LINES],) * 2,
        (["Customer remarks", *LINES], LINES),
        (["Nummer;Kommentar", *(f"{n};{line}" for n, line in enumerate(LINES))], LINES),
        (["text", "a", "", '""', "b"], ["a", "", "", "b"]),
        (
            [f'"{n}","C:\\new {line}"' for n, line in enumerate(LINES)],
            [f"C:\\new {x}" for x in LINES],
        ),
        (
            [f"{t},a" for t in [*LINES, "send a text"]] + ["send a text,message"],
            [*LINES, *["send a text"] * 2],
        ),
    ],
    ids=range(7),
)
def test_unlabelled_csv_gives_each_text_whole(tmp_path, lines, texts):
    (tmp_path / "a.csv").write_text("\n".join(lines))
    with open_dataset(str(tmp_path / "a.csv"), ReadOptions(), wants_label=False) as dataset:
        assert [record["text"] for record in dataset.texts()] == texts


def test_two_stray_quotes_do_not_join_the_rows_between_them(tmp_path):
    rows = [('"I loved it', "pos"), ("awful film", "neg"), ('the screen is 15"', "neg")]
    assert read(tmp_path / "a.csv", "text,label\n" + "\n".join(map(",".join, rows))) == rows


def test_the_limits(tmp_path, monkeypatch):
    monkeypatch.setattr("allennlp_budget.schema.rows.MAX_TEXT_CHARACTERS", 100_000)
    for cell in "x" * 300_000, "x\n" * 150_000:
        with pytest.raises(InputError, match="line 2: a text or line is over the limit of 100,000"):
            read(tmp_path / "a.csv", table([(cell, "a")]))
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_BYTES", 100)
    (tmp_path / "a.csv").write_text(table())
    with (
        tarfile.open(tmp_path / "a.tar.xz", "w:xz") as tar,
        zipfile.ZipFile(tmp_path / "a.zip", "w") as z,
    ):
        tar.add(tmp_path / "a.csv", "a.csv")
        z.write(tmp_path / "a.csv", "a.csv")
    (tmp_path / "a.gz").write_bytes(gzip.compress(table().encode()))
    openpyxl.Workbook().save(tmp_path / "a.xlsx")
    for name in "a.tar.xz", "a.zip", "a.gz", "a.xlsx":
        with pytest.raises(InputError, match=f"{name}: it unpacks to more than the limit"):
            read(tmp_path / name)


@given(
    st.lists(st.text("ab ,;|\t\"\n\\'é字"), min_size=1, max_size=6),
    st.sampled_from(",;|\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_text_survives_a_table(tmp_path_factory, texts, separator, quoting, encoding):
    # Such a cell looks just like several rows, two of them with a stray quote.
    assume(not any(separator in text and "\n" in text for text in texts))
    # And a column of these looks just like one that is quoted with '.
    assume(sum(text.count("'") > 1 and text[0] == "'" for text in texts) <= len(texts) / 2)
    rows = [(text, "x") for text in texts]
    content = table(rows, delimiter=separator, quoting=quoting).encode(encoding)
    assert read(tmp_path_factory.getbasetemp() / "drawn.csv", content) == rows
