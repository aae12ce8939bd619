"""A file is read by what it declares. Failing that, the message names a flag that works."""

import json
import re
import shlex

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from allennlp_budget.data.parquet import batches
from tests.data.test_dataset import table

TEXTS = [
    f"the {thing} {fault}"
    for thing in ("oven", "tap", "lift")
    for fault in (
        "hums all night long",
        "leaks when it rains",
        "stopped on Monday",
        "smells of burnt dust",
    )
]
TRADES = ["cook"] * 4 + ["plumber"] * 4 + ["fitter"] * 4
ROWS = list(zip(TEXTS, TRADES, strict=True))
CLASSES = dict.fromkeys(TRADES, 4)
EXTRA = ["night", "", ""] * 4
TAGS = CLASSES | {"night": 4}


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def chat(text, answer, number):
    system = [{"role": "system", "content": "Name the trade."}] * (number % 2)
    content = text if number % 3 else [{"type": "text", "text": text}]
    turns = [{"role": "user", "content": content}, {"role": "assistant", "content": answer}]
    return {"messages": system + turns}


def argilla(text, trade, question):
    responses = {question: [{"value": trade, "user_id": user} for user in "ab"]}
    return {"fields": {"body": text}, "suggestions": {}, "responses": responses, "status": "done"}


def with_extra(join):
    return [(text, join(a, b) if b else a) for (text, a), b in zip(ROWS, EXTRA, strict=True)]


def letter(text, count):
    return f"Dear all,\n\n{text}\n" + "> an earlier, quoted line\n" * count


QUESTIONS = ["Start", "What broke?", "Who should come?"]
IMPORT_IDS = [json.dumps({"ImportId": name}) for name in ("start", "QID1", "QID2")]
DATED = [(f"2025-01-{day + 1:02}", *row) for day, row in enumerate(ROWS)]
SPREAD = [(*row, extra) for row, extra in zip(ROWS, EXTRA, strict=True)]
CHOICES = with_extra(lambda a, b: {"choices": [a, b]})
# A name, the content, the flags, and the labels that it then has.
READ = [
    (
        "letters.csv",
        table([(letter(t, 40), a) for t, a in ROWS], ("Note Body", "Sent To")),
        "",
        CLASSES,
    ),
    (
        "books.csv",
        table([(letter(t, 2500), a) for t, a in ROWS], ("Note Body", "Sent To")),
        "",
        CLASSES,
    ),
    ("long_names.csv", table(ROWS, ("report", "who_" * 20 + "comes")), "", CLASSES),
    ("questions.csv", table(ROWS, QUESTIONS[1:]), "", CLASSES),
    ("qualtrics.csv", table([QUESTIONS, IMPORT_IDS, *DATED], ("Date", "Q1", "Q2")), "", CLASSES),
    (
        "named.csv",
        table([QUESTIONS, IMPORT_IDS, *DATED], ("Date", "Q1", "Q2")),
        "--text-column q1 --label-column q2",
        CLASSES,
    ),
    ("two_headers.csv", table([QUESTIONS[1:], *ROWS], ("Q1", "Q2")), "--header 1-2", CLASSES),
    ("monkey.csv", table([("Open-Ended Response", "Response"), *ROWS], QUESTIONS[1:]), "", CLASSES),
    ("titles.csv", "Repairs,2025\n" * 14 + table(ROWS, ("a", "b")), "--label-column b", CLASSES),
    ("carets.csv", table(ROWS, delimiter="^"), "--separator ^", CLASSES),
    (
        "codes.csv",
        table(SPREAD, ("text", "Code 1", "Code 2")),
        "--label-column 2 --label-column 3",
        TAGS,
    ),
    ("repeats.csv", table(SPREAD, ("Summary", "Labels", "Labels")), "--label-column Labels", TAGS),
    (
        "two_kinds.csv",
        table(SPREAD, ("text", "who", "when")),
        "--label-column who --label-column when",
        {f"who: {each}": 4 for each in TRADES} | {"when: night": 4},
    ),
    ("hashes.csv", table(with_extra("{}#{}".format)), "--task multilabel", TAGS),
    ("pluses.csv", table(with_extra("{} + {}".format)), "--label-separator +", TAGS),
    (
        "sharp.csv",
        table([("a b c", "C#;C"), ("d e f", "C")]),
        "--task multilabel",
        {"C#": 1, "C": 2},
    ),
    ("choices.csv", table(with_extra(lambda a, b: json.dumps({"choices": [a, b]}))), "", TAGS),
    ("choices.json", json.dumps([{"text": t, "trade": a} for t, a in CHOICES]), "", TAGS),
    (
        "cell.csv",
        table((t, json.dumps({"to": a})) for t, a in ROWS),
        "--label-column label.to",
        CLASSES,
    ),
    ("argilla.json", json.dumps([argilla(*row, "trade") for row in ROWS]), "", CLASSES),
    ("topic.json", json.dumps([argilla(*row, "topic") for row in ROWS]), "", CLASSES),
    (
        "doccano.jsonl",
        lines({"text": t, "annotations": [{"label": len(a), "user": 2}]} for t, a in ROWS),
        "",
        {"4": 4, "6": 4, "7": 4},
    ),
    ("chat.jsonl", lines(chat(*row, number) for number, row in enumerate(ROWS)), "", CLASSES),
    (
        "sharegpt.jsonl",
        lines(
            {"conversations": [{"from": "human", "value": t}, {"from": "gpt", "value": a}]}
            for t, a in ROWS
        ),
        "",
        CLASSES,
    ),
    ("commas.txt", "".join(f'__label__{a},"{t}, again"\n' for t, a in ROWS), "", CLASSES),
    (
        "hot.csv",
        table((t, str(["1", "0", str(n % 2)])) for n, t in enumerate(TEXTS)),
        "",
        {"0": 12, "2": 6},
    ),
    (
        "cats.jsonl",
        lines(
            {"text": t, "cats": {a: 1, "night": 0} if n else {"night": 0}}
            for n, (t, a) in enumerate(ROWS)
        ),
        "",
        CLASSES | {"cook": 3},
    ),
]


def inspected(run, path, flags=""):
    return json.loads(run("inspect", path, "--json", *shlex.split(flags)))


@pytest.mark.parametrize(("name", "content", "flags", "labels"), READ, ids=[e[0] for e in READ])
def test_every_row_and_label_is_read(run, tmp_path, name, content, flags, labels):
    (tmp_path / name).write_text(content, newline="")
    found = inspected(run, tmp_path / name, flags)
    assert found["labels"] == labels
    if name != "sharp.csv":
        assert found["rows"] == 12
        assert TEXTS[0] in found["examples"][0]["text"]
        assert "__label__" not in found["examples"][0]["text"]


STATES = [(*row, "open" if number % 2 else "shut") for number, row in enumerate(ROWS)]
MARKS = [(text, number % 2, int(number > 5)) for number, text in enumerate(TEXTS)]
# The content, what the message says, and flags that then give twelve rows.
REFUSED = [
    (
        table(ROWS, ("what the tenant told us on the phone", "sent")),
        "--header 1 or --header none",
        "--header 1",
    ),
    (
        table([(TEXTS[0], "mason"), *ROWS[1:]], None),
        "line 1 may be the header or a row",
        "--header none",
    ),
    (table(SPREAD, ("text", "Code 1", "Code 2")), 'any of "Code 1", "Code 2"', "--label-column 2"),
    (
        table(STATES, ("Summary", "Trade", "Status Category")),
        'any of "Trade", "Status Category"',
        "--label-column trade",
    ),
    (
        table((t, json.dumps({"to": a})) for t, a in ROWS),
        "line 2: .* --label-column COLUMN.FIELD",
        "--label-column label.to",
    ),
    (
        table([*MARKS, ("Sum", 6, 6)], ("text", "wet", "loud")),
        'line 14: "wet" must be 0 or 1',
        None,
    ),
]


@pytest.mark.parametrize(("content", "message", "flags"), REFUSED, ids=range(len(REFUSED)))
def test_a_doubt_stops_the_command(run, tmp_path, content, message, flags):
    (tmp_path / "a.csv").write_text(content, newline="")
    run("inspect", tmp_path / "a.csv", status=1)
    assert re.search(message, run.errors)
    assert flags is None or inspected(run, tmp_path / "a.csv", flags)["rows"] == 12


def test_a_column_that_a_name_passes_over_is_mentioned(run, tmp_path):
    (tmp_path / "a.csv").write_text(table(STATES, ("text", "category", "state")), newline="")
    found = inspected(run, tmp_path / "a.csv")
    assert found["labels"] == CLASSES
    assert found["notes"] == ['other columns could be the label: "state"; see --label-column']


@pytest.mark.parametrize("is_list", [False, True])
def test_parquet_has_the_class_names_of_hugging_face(run, tmp_path, is_list):
    feature = {"names": ["cook", "plumber", "fitter"], "_type": "ClassLabel"}
    numbers = [number // 4 for number in range(12)]
    labels = [[each] for each in numbers] + [None] if is_list else [*numbers, -1]
    features = {"label": {"feature": feature, "_type": "List"} if is_list else feature}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    rows = pa.table({"text": [*TEXTS, "unknown"], "label": labels}, metadata=metadata)
    pq.write_table(rows, tmp_path / "a.parquet")
    assert inspected(run, tmp_path / "a.parquet")["labels"] == CLASSES


def test_a_small_parquet_file_that_unpacks_to_too_much(run, tmp_path, monkeypatch):
    monkeypatch.setattr("allennlp_budget.data.unpacking.MAX_UNPACKED_BYTES", 2**25)
    texts = pa.DictionaryArray.from_arrays(pa.array([0] * 5000, pa.int32()), ["a " * 2**20])
    pq.write_table(
        pa.table({"text": texts}),
        tmp_path / "a.parquet",
        compression="zstd",
        store_schema=False,
        dictionary_pagesize_limit=2**23,
    )
    assert (tmp_path / "a.parquet").stat().st_size < 5000
    run("inspect", tmp_path / "a.parquet", status=1)
    assert "it unpacks to more than the limit" in run.errors
    assert next(batches(tmp_path / "a.parquet", "a")).nbytes < 2**25


def test_a_workbook_ends_at_its_last_value(run, tmp_path):
    book = openpyxl.Workbook()
    for row in [("text", "label"), *ROWS]:
        book.active.append(row)
    book.active["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    found = inspected(run, tmp_path / "a.xlsx")
    assert (found["labels"], found["notes"]) == (CLASSES, [])
