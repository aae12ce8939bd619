import re
import shutil
from pathlib import Path

import pytest

from tests.corpus import planted, write_lines

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"> w1 w2 superb w3 & w4"


@pytest.fixture
def page(run, archive_path, tmp_path):
    records = [*planted(40, seed=1), {"text": HOSTILE, "label": "<b>odd</b>"}]
    run(
        "report",
        archive_path,
        write_lines(tmp_path / "a.jsonl", records),
        "-o",
        tmp_path / "r.html",
    )
    return tmp_path / "r.html"


def test_the_page_stands_alone_escapes_and_is_not_overwritten(run, archive_path, page):
    content = page.read_text()
    assert "&lt;b&gt;odd&lt;/b&gt;" in content
    assert not re.search(r"<img|<link|<script src|https?://", content)
    for part in "First words", "Random words", "Within 0.5 points", '"word">superb<', "(wrong)":
        assert part in content
    run("report", archive_path, page.parent / "a.jsonl", "-o", page, status=1)
    assert "exists; name another file, or add --force" in run.errors


def test_force_never_replaces_an_input(run, archive_path, export_path, tmp_path):
    data = Path(write_lines(tmp_path / "a.jsonl", planted(9, seed=1)))
    export = shutil.copytree(export_path, tmp_path / "export")
    archive = Path(shutil.copy(archive_path, tmp_path))
    for *args, output in [
        ("report", export, data, data),
        ("words", export, export / "words.json"),
        ("words", tmp_path, archive),
    ]:
        before = output.read_bytes()
        run(*args, "-o", output, "--force", status=1)
        assert "is one of this command's inputs" in run.errors
        assert output.read_bytes() == before
    run("words", export, "-o", "-", status=1)
    assert "cannot be standard output" in run.errors


def test_the_slider_in_a_browser(page, browser):
    tab = browser.new_page()
    tab.goto(page.as_uri())
    card = tab.locator(".example", has_text="<img")
    for key, words in ("Home", "superb"), ("End", "w1 w2 superb w3 & w4"):
        tab.locator("input[type=range]").first.press(key)
        assert "".join(card.locator(".read").all_text_contents()) == words
        assert len(re.findall(r"from \d+ of", card.inner_text())) == 1
    assert tab.title() == "Word budgets on a.jsonl"
    assert (tab.locator("img").count(), tab.locator("svg").count()) == (0, 6)
