import html
import json
import os
import re
import shutil
import subprocess

import pytest

from tests.corpus import planted, write_lines

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"> w1 w2 superb w3 & w4"
# Added to the page: it moves the slider as a user would, and notes what is then shown.
PROBE = """<pre id="seen"></pre><script>
const dial = document.querySelector("input[type=range]"), seen = [];
const card = [...document.querySelectorAll(".example")].find(e => e.textContent.includes("<img"));
for (const at of [dial.min, dial.max]) {
  dial.value = at;
  dial.dispatchEvent(new Event("input"));
  const read = [...card.querySelectorAll(".read")].map(run => run.textContent).join("");
  seen.push([read, card.innerText.match(/from (\\d+) of/g).length]);
}
const counts = ["img", "svg"].map(tag => document.querySelectorAll(tag).length);
document.getElementById("seen").textContent = JSON.stringify([document.title, counts, seen]);
</script></body>"""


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


def test_the_slider_in_a_browser(page, tmp_path):
    browser = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if browser is None:
        pytest.skip("Chromium is not installed")
    page.write_text(page.read_text().replace("</body>", PROBE))
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [
        browser,
        *flags,
        f"--user-data-dir={tmp_path / 'profile'}",
        "--dump-dom",
        page.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=90, check=True).stdout
    title, counts, seen = json.loads(html.unescape(re.search('id="seen">(.*?)</pre>', dom)[1]))
    assert (title, counts) == ("Word budgets on a.jsonl", [0, 6])
    assert seen == [["superb", 1], ["w1 w2 superb w3 & w4", 1]]
