"""Several labels on a text, and weights, as people write them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget.commands.output_lines import _joined
from allennlp_budget.data.dataset import open_dataset
from allennlp_budget.data.labels import Labels
from allennlp_budget.data.options import ReadOptions
from allennlp_budget.errors import InputError
from tests.data.test_dataset import read, table
from tests.data.test_exports_of_tools import lines

NAMES = "art", "food", "sport"
SETS = [("art",), ("art", "food"), (), ("food",), ("food", "sport"), ("sport",), NAMES]
ROWS = [(f"This is the text number {n}", own) for n, own in enumerate(SETS)]


def cells(write):
    return table([(text, write(own)) for text, own in ROWS], ("text", "tags"))


def marks(yes, no):
    rows = [(text, *(yes if each in own else no for each in NAMES)) for text, own in ROWS]
    return table(rows, ("comment", *NAMES))


def objects(key, write):
    return lines({"text": text, key: write(own)} for text, own in ROWS)


def studio(own):
    result = {"from_name": "tags", "type": "choices", "value": {"choices": list(own)}}
    return [{"result": [result] if own else []}]


FILES = {
    "list": objects("labels", list),
    "semicolons": cells(";".join),
    "commas": cells(", ".join),
    "bars": cells("|".join),
    "trailing": cells(lambda own: "".join(f"{each}; " for each in own)),
    "mixed": cells(lambda own: ("; " if len(own) > 2 else ",").join(own)),
    "json_cell": cells(lambda own: json.dumps(list(own))),
    "python_cell": cells(lambda own: str(list(own))),
    "numpy_cell": cells(lambda own: str(list(own)).replace(",", "")),
    "set_cell": cells(lambda own: str(set(own))),
    "bare_cell": cells(lambda own: f"[{', '.join(own)}]"),
    "fasttext": "".join(f"{''.join(f'__label__{e} ' for e in own)}{t}\n" for t, own in ROWS),
    "columns": marks(1, 0),
    "floats": marks("1.0", "0.0"),
    "truths": marks("TRUE", "FALSE"),
    "crosses": marks("x", ""),
    "cats": objects("cats", lambda own: {each: float(each in own) for each in NAMES}),
    "booleans": objects("labels", lambda own: {each: each in own for each in NAMES}),
    "label_studio": json.dumps([{"data": {"text": t}, "annotations": studio(e)} for t, e in ROWS]),
    "prodigy": lines({"text": t, "accept": list(e), "answer": "accept"} for t, e in ROWS),
}


@pytest.mark.parametrize("task", [None, "multilabel"])
@pytest.mark.parametrize("kind", FILES)
def test_every_way_to_write_them_gives_the_same_sets(tmp_path, kind, task):
    assert read(tmp_path / "data", FILES[kind], task=task) == ROWS


def test_an_empty_cell_is_no_label_and_says_so_but_null_is_unlabelled(tmp_path):
    read(tmp_path / "a.csv", FILES["semicolons"])
    assert read.notes[0].startswith("empty cells taken to mean that no label applies")
    assert read(tmp_path / "a.jsonl", FILES["list"] + '{"text": "x", "labels": null}') == ROWS
    assert read(tmp_path / "b.csv", FILES["columns"] + "Not looked at yet,,,") == ROWS
    assert read.notes == ["rows without a label left out: 1, the first at line 9"]


def test_columns_can_be_named_and_one_mark_on_each_row_is_one_label(tmp_path):
    found = read(tmp_path / "a.csv", FILES["columns"], label_columns=("art", "sport"))
    assert [own for _, own in found] == [tuple(e for e in own if e != "food") for own in SETS]
    content = table(
        [("A text on art", 1, 0), ("A text on food", 0, 1)] * 3, ("text", "art", "food")
    )
    assert [own for _, own in read(tmp_path / "b.csv", content)] == ["art", "food"] * 3


def test_numbers_are_labels_or_marks(tmp_path):
    hot = objects("labels", lambda own: [int(each in own) for each in NAMES])
    numbered = objects("labels", lambda own: list(map(NAMES.index, own)))
    listed = cells(lambda own: ",".join(str(NAMES.index(each)) for each in own))
    wanted = [(text, tuple(str(NAMES.index(each)) for each in own)) for text, own in ROWS]
    assert [read(tmp_path / "data", each) for each in (hot, numbered, listed)] == [wanted] * 3


@pytest.mark.parametrize(
    "labels",
    [
        ["Food, drink", "Drink", "Toys"],
        ["Sport|Tennis", "Sport|Golf", "Arts|Film", "Sport"],
        ["[other]", "(none)", "spam"],
        ["a#b", "a", "b"],
        ["R&amp;D", "Sales"],
    ],
)
def test_a_separator_inside_a_name_is_left_there(tmp_path, labels):
    rows = [("Some text or other", each) for each in labels]
    assert read(tmp_path / "a.csv", table(rows)) == rows


@pytest.mark.parametrize(
    ("labels", "task", "wanted"),
    [
        (["a;b", "c"], None, [("a", "b"), ("c",)]),
        (["a|b", "b|c", "a|c"], None, [("a", "b"), ("b", "c"), ("a", "c")]),
        (["Food, drink;Toys", "toys"], "multilabel", [("Food, drink", "Toys"), ("Toys",)]),
        (
            ["c", "go", "c go", "old maps"],
            "multilabel",
            [("c",), ("go",), ("c", "go"), ("old maps",)],
        ),
    ],
)
def test_which_separator_counts(tmp_path, labels, task, wanted):
    found = read(tmp_path / "a.csv", table([("Some text", each) for each in labels]), task=task)
    assert [own for _, own in found] == wanted


def test_prodigy_s_questions_about_one_text_are_gathered(tmp_path):
    asked = [
        {"text": text, "label": name, "answer": "accept" if name in own else "reject"}
        for name in NAMES
        for text, own in ROWS
    ]
    assert read(tmp_path / "a.jsonl", lines(asked), task="multilabel") == ROWS


def test_probabilities_need_not_sum_to_one_and_a_label_corrects_them(tmp_path):
    rows = [
        {"text": "x", "labels": ["a", "b"], "probs": {"a": 0.9, "b": 0.3, "c": 0.2}},
        {"text": "y", "labels": ["c"], "probs": {"a": 0.99, "b": 0.4}},
        {"text": "z", "probs": {"a": 0.6, "b": 0.7}},
    ]
    (tmp_path / "a.jsonl").write_text(lines(rows))
    with open_dataset(str(tmp_path / "a.jsonl"), ReadOptions()) as dataset:
        assert [(each["label"], each["probs"]) for each in dataset.labelled()] == [
            (("a", "b"), rows[0]["probs"]),
            (("c",), {"a": 0, "b": 0.4, "c": 1}),
            (("a", "b"), rows[2]["probs"]),
        ]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            marks(1, -1),
            {"label_columns": NAMES, "task": "multilabel"},
            'line 2: "food" must be 0 or 1',
        ),
        (objects("label", lambda own: [len(own), 0.5]), {}, "line 1: .* give --task regression"),
        (objects("label", lambda own: [list(own), "a"]), {}, 'line 1: "label" must be one string'),
        ("text,label,w\na b c,x,1\nd e f,y,-2", {"weight_column": "w"}, 'line 3: a weight .* "-2"'),
        ("text,label,w\na b c,x,1\nd e f,y,", {"weight_column": "w"}, 'line 3: a weight .* ""'),
        ("text,label\na b c,x\nd e f,y", {"weight_column": "w"}, 'there is no column "w"'),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_is_named(tmp_path, content, options, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "data", content, **options)


def test_a_weight_is_read_only_when_it_is_named_and_is_no_label(tmp_path):
    (tmp_path / "a.csv").write_text("text;kind;score\nA b c;x;1,5\nD e f;y;2\nG h i;x;0\n")
    with open_dataset(str(tmp_path / "a.csv"), ReadOptions(weight_column="score")) as dataset:
        found = [(each["label"], each["example_weight"]) for each in dataset.labelled()]
        assert found == [("x", 1.5), ("y", 2)]
        assert dataset.notes.lines() == ["rows with a weight of 0 left out: 1, the first at line 4"]


@given(st.lists(st.sets(st.text("ab;,|[]'\"", min_size=1, max_size=4), max_size=3), min_size=1))
def test_our_own_csv_cells_are_read_back(sets):
    sets = [tuple(sorted(each)) for each in sets]
    labels = Labels((("here", _joined(each)) for each in sets), "multilabel")
    assert [labels.clean(_joined(each))[0] for each in sets] == sets


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        (["food, drink", "Toys"], [("food, drink",), ("Toys",)]),
        (["Toys, Food, drink, maps", "Food"], [("Food, drink", "Toys", "maps"), ("Food",)]),
        (["Food, drink;Toys", "Food;drink"], [("Food, drink", "Toys"), ("Food", "drink")]),
        (["R|D", "Toys, R|D", "[other]"], [("R|D",), ("R|D", "Toys"), ("[other]",)]),
        (["old maps", "old", "maps Toys"], [("old maps",), ("old",), ("Toys", "maps")]),
    ],
)
def test_a_known_label_is_never_taken_apart(tmp_path, cells, wanted):
    known = "Food, drink", "Toys", "R|D", "[other]", "old maps", "maps"
    content = table([("Some text", each) for each in cells])
    found = read(tmp_path / "a.csv", content, task="multilabel", known_labels=known)
    assert [own for _, own in found] == wanted


@pytest.mark.parametrize("write", [list, json.dumps])
def test_a_label_that_a_list_names_stays_whole_in_another_row_s_cell(tmp_path, write):
    given = ["Food, drink", write(["Food, drink", "Toys"]), "Toys, Food, drink"]
    content = lines({"text": "Some text", "labels": each} for each in given)
    found = read(tmp_path / "a.jsonl", content, task="multilabel")
    assert [own for _, own in found] == [("Food, drink",), *[("Food, drink", "Toys")] * 2]


def test_a_model_s_one_label_may_look_like_several(tmp_path):
    rows = [("Some text", each) for each in ("a;b", "a", "b", "a|b")]
    known = tuple(label for _, label in rows)
    assert read(tmp_path / "a.csv", table(rows), task="classification", known_labels=known) == rows
