"""The server's page, in Chromium."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.pages import assert_fits_a_phone, least_contrast
from tests.server import serving

TEXT = "😀 <img src=x onerror=\"document.title='run'\"> w1 w2 superb w3"
RELEASE = Path(__file__).parents[1] / "releases" / "0.1.0-more"


@pytest.fixture(scope="module")
def server(export_path):
    with serving(export_path, "--max-body-bytes", 20_000) as running:
        yield running


@pytest.fixture
def tab(server, browser):
    tab, errors = browser.new_page(), []
    tab.on("pageerror", errors.append)
    tab.goto(server.url)
    yield tab
    tab.close()
    assert errors == []


def type_in(tab, text):
    tab.get_by_label("Text", exact=True).fill(text)


def test_it_starts_at_its_best_and_marks_what_is_read_but_no_markup(tab):
    expect(tab.locator("#labels bdi")).to_have_count(2)
    type_in(tab, TEXT)
    expect(tab.locator("#counts")).to_have_text("It read 5 of 5 words.")
    expect(tab.locator("mark")).to_have_text(["😀", "w1", "w2", "superb", "w3"])
    expect(tab.locator("#first-read")).to_have_text(TEXT)
    expect(tab.locator("#evidence")).to_contain_text("spoke most for pos: “superb” (+")
    expect(tab.locator("#ranked bdi")).to_have_text(["pos", "neg"])
    assert least_contrast(tab) >= 4.5
    tab.get_by_role("slider").press("Home")
    expect(tab.locator("mark")).to_have_text(["superb"])
    assert (tab.locator("img").count(), tab.title()) == (0, "allennlp-budget")


def test_auto_shows_its_stages_its_evidence_and_an_abstention(tab):
    expect(tab.get_by_label("Abstain")).to_be_visible()
    tab.get_by_label("Let the model choose").check()
    expect(tab.get_by_text("Budget: chosen by the model")).to_be_visible()
    expect(tab.get_by_role("slider")).to_be_disabled()
    tab.get_by_label("For speed, give up").select_option(index=1)
    type_in(tab, "w1 superb lovely")
    expect(tab.locator("#stages li").first).to_have_text(re.compile("linear: a linear.*Answered"))
    expect(tab.locator("#first-read .evidence", has_text="superb")).to_be_visible()
    tab.get_by_label("Abstain").select_option(index=1)
    type_in(tab, "qqq zzz xxx")
    expect(tab.locator("#answer")).to_contain_text("It abstains. Its best guess is")
    expect(tab.locator("#remarks")).to_contain_text("It knows none of these words")
    expect(tab.locator("#stages")).to_contain_text("Abstained")
    expect(tab.locator("#remarks")).to_contain_text(re.compile(r"have to be [\d.]+% sure of"))
    assert "sure enough" not in tab.locator("#result").inner_text()


def test_unknown_words_the_cap_and_errors_are_told_in_the_page_s_words(tab):
    type_in(tab, "w150 superb qqq")
    expect(tab.locator("#first-read .unknown")).to_have_text(["qqq"])
    size = int(tab.get_by_label("Words known").input_value())
    tab.get_by_label("Words known").press("ArrowDown")
    expect(tab.get_by_label("Words known")).to_have_value(str(size - 1))
    tab.get_by_label("Words known").fill("10")
    expect(tab.locator("#first-read .unknown")).to_have_text(["w150", "qqq"])
    tab.get_by_label("Words known").fill("0")
    expect(tab.get_by_role("alert")).to_contain_text("“Words known” must be a whole number")
    expect(tab.locator("#answer")).to_be_hidden()
    assert least_contrast(tab) >= 4.5
    tab.get_by_label("Words known").fill("")
    type_in(tab, "w1 " * 2100)
    expect(tab.locator("#remarks")).to_contain_text("its cap of 2,000 words")
    type_in(tab, "w1 " * 7000)
    expect(tab.get_by_role("alert")).to_contain_text("too long: this server takes 20,000 bytes")


def test_a_server_that_hangs_leaves_no_old_answer_and_is_tried_again(tab):
    tab.add_init_script("const own = AbortSignal.timeout; AbortSignal.timeout = ms => own(ms / 10)")
    tab.reload()
    type_in(tab, "superb")
    expect(tab.locator("#evidence")).to_contain_text("superb")
    held, height = [], tab.evaluate("document.body.scrollHeight")
    tab.route("**/classify", lambda route: held.append(route))
    type_in(tab, "dreadful")
    expect(tab.get_by_role("status")).to_have_text("Waiting for the server…")
    expect(tab.locator("#answer")).to_be_hidden()
    assert tab.evaluate("document.body.scrollHeight") == height
    expect(tab.get_by_role("alert")).to_contain_text("did not answer in 10 seconds")
    tab.unroute("**/classify")
    tab.get_by_role("button", name="Try again").click()
    expect(tab.locator("#answer")).to_contain_text("neg")
    expect(tab.get_by_role("alert")).to_be_hidden()


def test_after_back_the_heading_is_the_slider_s(tab, server):
    type_in(tab, "w1 w2 superb w3")
    tab.get_by_role("slider").press("Home")
    tab.goto(f"{server.url}/health")
    tab.go_back()
    expect(tab.get_by_role("slider")).to_have_value("5")
    expect(tab.get_by_text("Budget: 5% of the words")).to_be_visible()
    expect(tab.locator("#counts")).to_have_text("It read 1 of 4 words.")


def test_back_keeps_an_abstention(tab, server):
    tab.get_by_label("Abstain").select_option(index=2)
    chosen = tab.get_by_label("Abstain").input_value()
    tab.goto(f"{server.url}/health")
    tab.go_back()
    expect(tab.get_by_label("Abstain")).to_have_value(chosen)


def test_after_a_restart_it_shows_the_new_model(tab, server, tags_export):
    type_in(tab, "superb")
    expect(tab.locator("#answer")).to_contain_text("pos")
    with serving(tags_export) as other:

        def to_other(route):
            headers = {k: v for k, v in route.request.headers.items() if k != "origin"}
            url = route.request.url.replace(server.url, other.url)
            route.fulfill(response=route.fetch(url=url, headers=headers))

        tab.route(re.compile("classify|_page"), to_other)
        type_in(tab, "w1 soup")
        expect(tab.locator("#labels bdi")).to_have_text(["food", "music", "sport"])
        expect(tab.locator("#evidence")).to_contain_text("spoke most for food")
        assert tab.locator("#ranked .bar div").last.bounding_box()["width"] < 20


def test_long_labels_fit_a_phone(tab):
    def with_long_labels(route):
        route.fulfill(body=route.fetch().text().replace('"pos"', f'"{"a_long_intent_" * 9}"'))

    tab.route(re.compile("classify|_page"), with_long_labels)
    tab.reload()
    type_in(tab, "superb " + "x" * 200)
    expect(tab.locator("#evidence")).to_contain_text("superb")
    expect(tab.locator("#answer")).to_contain_text("a_long_intent_")
    assert_fits_a_phone(tab)


@pytest.mark.parametrize(
    ("model", "field", "wanted"),
    [
        (None, "Text", r"^(food|sport) \(.*, (food|sport) \("),
        (RELEASE / "regression", "Text", r"^x: .*, y: "),
        (RELEASE / "pairs", "Hypothesis", r"^(pos|neg) \("),
    ],
    ids=["several labels", "numbers", "pairs"],
)
def test_the_other_tasks(browser, tags_export, model, field, wanted):
    with serving(model or tags_export) as server:
        tab = browser.new_page()
        tab.goto(server.url)
        tab.get_by_label(field, exact=True).fill("w1 goal soup")
        expect(tab.locator("#answer")).to_have_text(re.compile(wanted))
        expect(tab.locator("mark")).to_have_text(["w1", "goal", "soup"])
        expect(tab.locator("#evidence")).to_contain_text("spoke")
        tab.close()


def test_a_certain_answer_s_percentage_keeps_to_one_line(tab):
    def certain(route):
        route.fulfill(body=re.sub(r'("pos": ?)[\d.]+', r"\g<1>1", route.fetch().text()))

    tab.route(re.compile("classify|_page"), certain)
    type_in(tab, "superb")
    expect(tab.locator("#ranked span").first).to_have_text("100.0%")
    lines = """() => {
        const range = new Range();
        range.selectNodeContents(document.querySelector("#ranked span"));
        return range.getClientRects().length;
    }"""
    expect(tab.locator("#evidence")).to_contain_text("spoke")
    assert tab.evaluate(lines) == 1
