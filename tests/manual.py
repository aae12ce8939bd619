import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
_DOCS = sorted((ROOT / "docs").rglob("*.md"))
PAGES = ["README.md", *(each.relative_to(ROOT).as_posix() for each in _DOCS)]


def blocks_in(page):
    """Each fenced block's language and code. What a command printed on real data is no code."""
    text = (ROOT / page).read_text(encoding="utf-8")
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)
    return [(language, code) for language, code in blocks if language != "console"]
