import json
import re
import shlex
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from playwright.sync_api import expect

from allennlp_budget.commands.main import main
from allennlp_budget.evaluation.evaluator import Trial
from allennlp_budget.evaluation.recommendation import recommended
from allennlp_budget.evaluation.timing import Speed, speeds
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings
from allennlp_budget.schema.tasks.classification import Classification
from tests.corpus import planted, tagged, write_lines
from tests.pages import assert_fits_a_phone, least_contrast

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"> w1 w2 superb w3 & w4"
ODD = "<b>odd</b>" + "_and_long" * 12
RECORDS = [
    {"text": f"w1 {HOSTILE} lovely", "label": "pos"},
    {"text": HOSTILE, "label": ODD},
    {"id": "t-7", "text": "w1 dreadful tedious w2", "label": "pos"},
]


@pytest.fixture(scope="module")
def page(export_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("my report")
    long = [each | {"text": each["text"] + " w1" * 400} for each in planted(40, seed=1)]
    data = write_lines(folder / "a.jsonl", [*long, *RECORDS])
    assert main(["report", str(export_path), data, "-o", str(folder / "r.html")]) == 0
    return folder / "r.html"


@pytest.fixture
def tab(page, browser):
    tab = browser.new_page()
    tab.goto(page.as_uri())
    return tab


def test_the_page_stands_alone_escapes_and_is_not_overwritten(run, archive_path, page):
    content = page.read_text()
    assert "&lt;b&gt;odd&lt;/b&gt;" in content
    assert not re.search(r"<img|<link|<script src|https?://", content)
    for part in "First words", "Random words", '"word">superb<', "--max-drop", "It is not shown":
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


def test_it_opens_with_a_command_that_runs(tab, run):
    assert tab.locator("h2").first.bounding_box()["y"] < 200
    program, *args = shlex.split(tab.locator("#advice pre").inner_text())
    assert (program, len(run(*args).splitlines())) == ("allennlp-budget", 43)


def test_mistakes_have_evidence_and_are_filtered_by_label(tab):
    mistakes = tab.locator(".mistake:visible")
    expect(mistakes).to_have_count(2)
    tab.get_by_label("Labelled").select_option("neg")
    expect(mistakes).to_have_count(0)
    tab.get_by_label("Labelled").select_option("")
    tab.locator("#answer").select_option("neg")
    expect(mistakes).to_have_count(1)
    expect(mistakes).to_contain_text(re.compile(r"Labelled pos, answered neg at.*Id t-7", re.S))
    assert {"dreadful", "tedious"} <= set(
        " ".join(mistakes.locator("mark").all_inner_texts()).split()
    )
    rows = [
        each.split("\t")
        for each in tab.locator(".label:visible, .confusion:visible").all_inner_texts()
    ]
    assert (rows[0][0], rows[0][2], rows[1]) == ("neg", "100.0%", ["pos", "neg", "1"])


def test_evaluate_prints_the_same_figures(tab, page, run, export_path):
    printed = run("evaluate", export_path, page.parent / "a.jsonl")
    lines = [each.split() for each in printed.splitlines()]
    for row in tab.locator(".label, .confusion").all_inner_texts():
        assert [cell[:60] for cell in row.split("\t")] in lines
    assert re.search(
        r'Id t-7: "w1 dreadful tedious w2"\n +labelled pos; answered neg at .*evidence: [dt]',
        printed,
    )


def test_the_slider_marks_words_but_no_markup_and_agrees_with_itself_after_back(tab):
    card, slider = tab.locator(".example", has_text="<img"), tab.get_by_role("slider")
    slider.press("Home")
    assert "".join(card.locator(".read").all_text_contents()) in ("superb", "lovely")
    slider.press("End")
    assert "".join(card.locator(".read").all_text_contents()) == "w1w1 w2 superb w3 & w4 lovely"
    assert len(re.findall(r"from \d+ of", card.inner_text())) == 1
    assert (tab.title(), tab.locator("img").count()) == ("The model on a.jsonl", 0)
    tab.goto("about:blank")
    tab.go_back()
    budgets = ["0.05", *(f"{each / 10:g}" for each in range(1, 11))]
    expect(tab.locator("#shown")).to_have_text(budgets[int(slider.input_value())])


def test_every_chart_s_figures_are_within_reach_of_a_keyboard_and_a_phone(tab):
    figures = tab.locator("figure").all()
    assert len(figures) in (3, 4)  # One promise alone gets no chart.
    for figure in figures[-2:]:
        figure.locator("summary").press("Enter")
        expect(figure.locator("tr:visible:has(td)")).to_have_count(
            figure.locator("g > title").count()
        )
    table = tab.get_by_role("region", name="Every setting").inner_text()
    chart = tab.locator("figure", has_text="against speed")
    for title in chart.locator("g > title").all_text_contents():
        assert all(part in table for part in re.split(": |; texts per second ", title))
    for stage in set(re.findall(r"\w+@[\d.]+|linear(?= \d)", table)):
        assert f"{stage}: " in tab.locator("dl").inner_text()
    assert_fits_a_phone(tab)
    assert least_contrast(tab) >= 4.5


def test_beside_its_training_texts_it_has_the_linear_peer(run, tags_archive, tmp_path, browser):
    rows = [*tagged(60, seed=5), {"text": "w1 soup bread", "labels": ["music"]}]
    run("report", tags_archive, write_lines(tmp_path / "a.jsonl", rows), "-o", tmp_path / "r.html")
    tab = browser.new_page()
    tab.goto((tmp_path / "r.html").as_uri())
    figures = json.loads(run("evaluate", tags_archive, tmp_path / "a.jsonl", "--json"))["budgets"]
    expect(tab.get_by_role("row", name="--budget 1 ").first).to_contain_text(
        f"{figures[-1]['micro_f1']:.1%}"
    )
    expect(tab.get_by_role("row", name="The linear peer")).to_contain_text(re.compile(r"9\d\.\d%"))
    expect(tab.locator(".mistake").first).to_contain_text("Labelled music, answered food at")
    expect(tab.locator("#advice")).to_contain_text("allennlp-budget export")


def trial(right, speed, slowest=None, **settings):
    measures, rounds = np.arange(10_000) < 100 * right, Speed(speed, slowest or speed, speed)
    return Trial(Settings(**settings), {"accuracy": right / 100}, measures.astype(float), rounds)


@pytest.mark.parametrize(
    ("budgets", "autos", "wanted"),
    [
        ([], [trial(90, 300, max_drop=0.5), trial(89, 500, max_drop=2)], Settings(max_drop=0.5)),
        ([], [trial(90, 200, max_drop=0.5), trial(89, 900, max_drop=2)], Settings(max_drop=2)),
        ([trial(89.5, 200, budget=0.5)], [trial(85, 900, max_drop=1)], Settings(0.5)),
        ([trial(90, 400, budget=0.2), trial(88, 200, budget=0.5)], [], Settings(1)),
        ([trial(90, 130, slowest=90, budget=0.5)], [trial(90, 110, max_drop=1)], Settings(1)),
    ],
    ids=["careful", "far faster", "broken promise", "a lucky budget", "noise"],
)
def test_the_recommendation(budgets, autos, wanted):
    task, whole = Classification(["a", "b"]), trial(90, 100, budget=1)
    assert recommended(task, [*budgets, whole], autos, 10_000).settings == wanted


def test_a_few_texts_that_lose_nothing_recommend_no_budget():
    task, budgets = (
        Classification(["a", "b"]),
        [trial(90, 400, budget=0.2), trial(90, 100, budget=1)],
    )
    assert recommended(task, budgets, [], 60).settings == Settings(1)
    assert recommended(task, budgets, [], 600).settings == Settings(0.2)


def test_one_slow_round_widens_a_speed_s_range_and_leaves_its_median():
    now, seconds = [0.0], iter([1, 1, 9, 1, 1])

    def work(texts):
        now[0] += next(seconds) * len(texts) / 100

    with mock.patch("time.perf_counter", side_effect=lambda: now[0]):
        [found] = speeds([(work, 100)], [Record(("a",))] * 500)
    assert found == pytest.approx((100, 100 / 9, 100))
