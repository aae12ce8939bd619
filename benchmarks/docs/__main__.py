from collections.abc import Callable, Sequence

from benchmarks import ROOT
from benchmarks.docs.layouts import measured
from benchmarks.docs.tables import PAGES, SPEED_SETS, WORD_SETS, with_tables
from benchmarks.harness.plot import Points, plot
from benchmarks.harness.result import Rows

_SPEED_LINES = {
    "Ours, no settings": "Ours, with no settings",
    "Linear stage alone": "Our linear stage alone",
    **{name: name for name in ("TF-IDF", "fastText")},
}


def _against_speed(rows: Rows) -> dict[str, Points]:
    return {
        label: [
            (each["texts_per_second"], each["accuracy"])
            for name, each in rows.items()
            if name == key
        ]
        for key, label in _SPEED_LINES.items()
    }


def _against_budget(rows: Rows) -> dict[str, Points]:
    lines: dict[str, list[tuple[float, float]]] = {}
    for name, each in rows.items():
        model, budget = name.split("; budget ")
        lines.setdefault(f"{model} aggregation", []).append((float(budget), each["accuracy"]))
    return dict(lines)


def _draw(
    file: str,
    name: str,
    sets: Sequence[str],
    lines: Callable[[Rows], dict[str, Points]],
    across: str,
) -> None:
    results = measured(name, sets)
    plot(ROOT / "docs" / file, {each.title: lines(each.rows) for each in results}, across)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_tables(page.read_text(encoding="utf-8")), encoding="utf-8")
    _draw("speed.png", "speed/lists", SPEED_SETS, _against_speed, "Texts per second, one thread")
    _draw("word-curves.png", "words/aggregation", WORD_SETS, _against_budget, "Budget")
