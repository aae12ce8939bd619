import gzip
import json

import pytest

from allennlp_budget.data.benchmark_sets import DATA_VARIABLE, read_benchmark_set
from allennlp_budget.data.labelled import read_labelled
from allennlp_budget.errors import InputError

SICK_HEADER = "pair_ID\tsentence_A\tsentence_B\trelatedness_score\tentailment_judgment\n"


def read(path, content, *keys):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [tuple(record[key] for key in keys) for record in read_labelled(path)]


@pytest.mark.parametrize("save", [str.encode, lambda s: gzip.compress(s.encode("utf-8-sig"))])
def test_zhangs_csv(tmp_path, save):
    content = save(
        '"3","A ""big"" day","Up\\again, 5%"\r\n,,\r\n"1","A","Two\nlines"\r\n"1","B","Third one"'
    )
    expected = [('A "big" day\nUp again, 5%', "3"), ("A\nTwo\nlines", "1"), ("B\nThird one", "1")]
    assert read(tmp_path / "news.CSV", content, "text", "label") == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\n", "a.csv: the file holds no texts"),
        ("a.txt", SICK_HEADER + "1\ta\tb\t4\tNEUTRAL\textra\n", "line 2: 6 cells"),
        ("a.txt", SICK_HEADER + "1\ta\n", "line 2: expected a text"),
        (
            "a.jsonl",
            '{"premise": "a", "hypothesis": "b", "label": 1}\n{"premise": "a"}',
            'line 2: expected a string under "hypothesis"',
        ),
    ],
)
def test_a_bad_row_is_named(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, content)


def test_sick(tmp_path):
    content = "\ufeff" + SICK_HEADER + '7\t"A dog\tAn animal\t4.5\tENTAILMENT\r\n'
    rows = read(tmp_path / "sick.txt", content, "id", "premise", "hypothesis", "label")
    assert rows == [("7", '"A dog', "An animal", "ENTAILMENT")]


@pytest.mark.parametrize("form", ["jsonl", "txt"])
def test_snli_and_mnli_say_how_many_undecided_pairs_they_leave_out(tmp_path, caplog, form):
    columns, rows = (
        ["gold_label", "sentence1", "sentence2"],
        [["-", "a", "b"], ["neutral", "c", "d"]],
    )
    lines = {
        "jsonl": [json.dumps(dict(zip(columns, row, strict=True))) for row in rows],
        "txt": ["\t".join(row) for row in [columns, *rows]],
    }[form]
    records = read(tmp_path / f"snli.{form}", "\n".join(lines), "premise", "hypothesis", "label")
    assert records == [("c", "d", "neutral")]
    assert "rows without a label left out: 1" in caplog.text


@pytest.mark.parametrize(
    ("labels", "error"),
    [
        ("a#b\nc\n\n", None),
        ("a#b\n", "line 2: .* differ in length"),
        ("a\nb\nc", "line 3: .* differ"),
    ],
)
def test_intent_folders(tmp_path, labels, error):
    (tmp_path / "seq.in").write_text("fly home \nplay jazz\n")
    (tmp_path / "label").write_text(labels)
    if error:
        with pytest.raises(InputError, match=error):
            list(read_labelled(tmp_path))
    else:
        expected = [{"text": "fly home", "label": "a#b"}, {"text": "play jazz", "label": "c"}]
        assert list(read_labelled(tmp_path)) == expected


def test_a_held_out_part_shares_no_text_with_training(tmp_path, monkeypatch):
    monkeypatch.setenv(DATA_VARIABLE, str(tmp_path))
    (tmp_path / "ag_news").mkdir()
    rows = "".join(f'"1","story {number}"\n' for number in range(300)) * 2
    (tmp_path / "ag_news" / "train_subset.csv.gz").write_bytes(gzip.compress(rows.encode()))
    train, held_out = (
        [record["text"] for record in read_benchmark_set(f"ag_news:{part}", download=None)]
        for part in ("train", "validation")
    )
    assert len(train) + len(held_out) == 600
    assert 30 < len(held_out) < 90
    assert not set(train) & set(held_out)


def test_without_the_variable_a_set_is_downloaded(tmp_path, monkeypatch):
    monkeypatch.delenv(DATA_VARIABLE, raising=False)
    served = {"snips/dev/seq.in": "play jazz", "snips/dev/label": "x", "csv/test.csv": '"2","Goal"'}

    def download(url):
        [content] = [content for ending, content in served.items() if url.endswith(ending)]
        cached = tmp_path / str(len(content))
        cached.write_text(content)
        return str(cached)

    assert list(read_benchmark_set("snips:validation", download)) == [
        {"text": "play jazz", "label": "x"}
    ]
    assert list(read_benchmark_set("ag_news:test", download)) == [{"text": "Goal", "label": "2"}]
    with pytest.raises(InputError, match=f"could not download .*SICK_train.txt.*{DATA_VARIABLE}"):
        list(read_benchmark_set("sick:train", download))


def test_a_csv_cell_may_hold_a_very_long_text(tmp_path):
    text = "word " * 100_000
    assert read(tmp_path / "long.csv", f'"1","{text}"', "text") == [(text,)]
