import re
from dataclasses import replace

import pytest

from benchmarks.docs import layouts
from benchmarks.docs.tables import PAGES, TABLES, with_tables
from benchmarks.harness.columns import COLUMNS
from benchmarks.harness.result import RESULTS, Result


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_agrees_with_the_results(page):
    text = page.read_text(encoding="utf-8")
    assert with_tables(text) == text, "run `make benchmark-docs`"


def test_an_edited_figure_is_put_right():
    page = with_tables("<!-- table demo -->\n<!-- end -->")
    edited = re.sub(r"\d\.\d \|", "0.0 |", page)
    assert edited != page
    assert with_tables(edited) == page


def test_each_table_is_shown_once():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert sorted(re.findall(r"<!-- table (\S+) -->", text)) == sorted(TABLES)


def test_every_stored_figure_has_a_column():
    known = set(re.findall(r"{(\w+)", str(COLUMNS)))
    for path in RESULTS.rglob("*.json"):
        assert {key for row in Result.read(path).rows.values() for key in row} <= known, path


def test_two_processors_never_share_a_table(monkeypatch):
    read = layouts.read
    monkeypatch.setattr(layouts, "read", lambda *args: replace(read(*args), processor=args[1]))
    with pytest.raises(SystemExit, match="one processor"):
        TABLES["lists"]()
