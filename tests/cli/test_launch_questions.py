"""Will it catch enough, and is the new model safe to ship? On models that make real mistakes."""

import csv
import io
import json
import re
import shlex
import sys

import pytest
from playwright.sync_api import expect

from allennlp_budget import BudgetClassifier, InputError, load
from allennlp_budget.commands.main import main
from tests.corpus import read_lines, tickets, write_lines
from tests.pages import assert_fits_a_phone
from tests.server import serving

NEW = tickets(1500, seed=9)
NEW_TAGGED = tickets(800, seed=9, has_tags=True)


@pytest.fixture(scope="module")
def folder(made_once):
    def train(folder):
        old = [row for row in tickets(50, seed=5) if row["label"] != "abuse"]
        for name, rows, valid in [
            ("one", tickets(1200, seed=0), tickets(1500, seed=1)),
            ("tags", tickets(1200, 0, True), tickets(1500, 1, True)),
            ("old", [*old, *NEW[1:3], {"text": "w1 w2 other", "label": "other"}], None),
        ]:
            flags = ["--valid", write_lines(folder / "v.jsonl", valid)] if valid else []
            data = write_lines(
                folder / f"{name}.jsonl", [e for e in rows if e["label"] != "abuse" or valid]
            )
            assert main(["train", data, "-o", str(folder / name), "--linear", *flags]) == 0
        write_lines(folder / "new.jsonl", NEW)
        write_lines(folder / "new_tags.jsonl", NEW_TAGGED)

    return made_once("tickets", train)


@pytest.mark.parametrize(("model", "data"), [("one", "new"), ("tags", "new_tags")])
def test_min_recall_catches_its_share_and_shows_the_false_alarms(
    run, folder, tmp_path, model, data
):
    paths = folder / model, folder / f"{data}.jsonl"
    rows, flags = read_lines(paths[1]), ("--min-recall", "abuse=90")
    usual = json.loads(run("evaluate", *paths, "--json"))["labels"]["abuse"]["recall"]
    caught = json.loads(run("evaluate", *paths, "--json", *flags))["caught"]["abuse"]
    assert usual < 0.85 < 0.9 <= caught["recall"]
    assert f"{caught['false_alarms']:.1%} of the other texts" in run("evaluate", *paths, *flags)
    lines = list(map(json.loads, run("classify", *paths, *flags, "--top-k", 1).splitlines()))
    are_given = ["abuse" in (line.get("labels") or [line.get("label")]) for line in lines]
    others = [
        given for given, row in zip(are_given, rows, strict=True) if "abuse" not in row["label"]
    ]
    assert sum(others) / len(others) == pytest.approx(caught["false_alarms"])
    assert sum(others) < len(others)
    assert all(
        "abuse" in line["probs"] for line, given in zip(lines, are_given, strict=True) if given
    )
    run("filter", *paths, "-o", tmp_path / "out", *flags)
    kept = [row["text"] for row in read_lines(tmp_path / "out" / paths[1].name)]
    assert kept == [row["text"] for row, given in zip(rows, are_given, strict=True) if given]


@pytest.mark.parametrize("promise", ["--max-error=10", "--min-recall=login=80"])
def test_a_promise_that_new_texts_break_is_called_broken(run, folder, tmp_path, promise):
    rows = [row | {"label": "login"} if at % 4 == 0 else row for at, row in enumerate(NEW)]
    shifted = write_lines(tmp_path / "shifted.jsonl", rows)
    for data, is_broken in (folder / "new.jsonl", False), (shifted, True):
        run("evaluate", folder / "one", data, promise)
        assert ("the promise does not hold" in run.errors) == is_broken
        if "error" in promise:
            run("report", folder / "one", data, "-o", tmp_path / "a.html", "--force")
            assert ('id="broken"' in (tmp_path / "a.html").read_text("utf-8")) == is_broken


def test_min_recall_in_python_the_estimator_and_the_predictor(folder, archive):
    from allennlp.predictors import Predictor

    rows = tickets(2500, seed=2)
    estimator = BudgetClassifier(config="linear", min_recall={1: 90})
    estimator.fit([row["text"] for row in rows], [int(row["label"] == "billing") for row in rows])
    assert (
        estimator.predict([row["text"] for row in NEW if row["label"] == "billing"]).mean() >= 0.9
    )
    with pytest.raises(InputError, match="max_error or min_recall, and not both"):
        load(folder / "one").predict(["a"], max_error=5, min_recall={"abuse": 90})
    with pytest.raises(InputError, match='min_recall 99 for "pos" cannot be certified'):
        Predictor.from_archive(archive, "budget", extra_args={"min_recall": {"pos": 99}})


def test_against_an_older_model(run, folder):
    paths = folder / "one", folder / "new.jsonl"
    against = json.loads(run("evaluate", *paths, "--against", folder / "old", "--json"))["against"]
    seen = {row["text"] for name in ("old", "one") for row in read_lines(folder / f"{name}.jsonl")}
    rows = [row for row in NEW if row["text"] not in seen]
    new, old = (
        [
            e.label == row["label"]
            for e, row in zip(
                load(folder / name).predict([r["text"] for r in rows]), rows, strict=True
            )
        ]
        for name in ("one", "old")
    )
    won, lost = (
        sum(a and not b for a, b in zip(*pair, strict=True)) for pair in [(new, old), (old, new)]
    )
    assert (against["won"], against["lost"], against["seen"]) == (won, lost, len(NEW) - len(rows))
    assert against["seen"] > 0
    assert against["difference"] == pytest.approx((won - lost) / len(rows))
    margin = 1.96 * (won + lost - (won - lost) ** 2 / len(rows)) ** 0.5 / len(rows)
    wanted = [against["difference"] - margin, against["difference"] + margin]
    assert against["interval"] == pytest.approx(wanted, abs=0.003)
    assert (against["only_new"], against["only_old"]) == (["abuse"], ["other"])
    assert against["verdict"].startswith("The new model is better, by")
    last = run("evaluate", folder / "old", paths[1], "--against", paths[0]).splitlines()[-1]
    assert re.match(
        r'The new model is worse, .* misses more of \[.*"abuse".* no longer answer \["abuse"', last
    )
    run("evaluate", *paths, "--against", folder / "tags", status=1)
    assert "it was trained for multilabel, and the new model for classification" in run.errors


@pytest.mark.parametrize(("model", "data"), [("one", "new"), ("tags", "new_tags")])
def test_a_model_against_itself_is_a_draw(run, folder, model, data):
    printed = run("evaluate", folder / model, folder / f"{data}.jsonl", "--against", folder / model)
    assert "does better on 0 of them, and worse on 0" in printed
    assert printed.splitlines()[-1].startswith("These texts cannot tell which is better")


@pytest.fixture(scope="module")
def report(folder, browser, tmp_path_factory):
    """Of a file with unlabelled rows, a field named like a setting, and one long mistake."""
    path = tmp_path_factory.mktemp("report") / "a.jsonl"
    long = {"text": "w1 " * 900 + "parcel courier late tracking box", "label": "login"}
    rows = [{"text": "no label yet", "label": None}] * 5 + [long, *NEW]
    write_lines(path, [row | {"budget": "large"} for row in rows])
    flags = "-o", f"{path}.html", "--against", str(folder / "old")
    assert main(["report", str(folder / "one"), str(path), *flags]) == 0
    tab = browser.new_page()
    tab.goto(f"{path.as_uri()}.html")
    return tab


def test_the_report_leads_with_the_verdict_and_what_is_missed(report):
    expect(report.locator("section").first).to_contain_text("The new model is better")
    expect(report.locator("#advice h2")).to_contain_text("Its accuracy is")
    expect(report.locator("#misses")).to_contain_text(re.compile(r"It catches [\d.]+% of abuse"))


def test_each_promise_in_the_report_is_what_its_command_gives(report, run):
    rows = [each.split("\t") for each in report.locator("#abstaining tr:has(td)").all_inner_texts()]
    percents = [int(flag.split()[1]) for flag, *_ in rows]
    assert percents == list(range(percents[0], percents[-1] + 1))
    command = shlex.split(report.locator("#abstaining pre").inner_text())[1:]
    labels = [json.loads(line)["label"] for line in run(*command).splitlines()][5:]
    assert float(rows[0][1][:-1]) == pytest.approx(
        100 - 100 * labels.count(None) / len(labels), abs=0.1
    )
    for command in report.locator("#advice pre, #catching pre").all_inner_texts():
        assert len(run(*shlex.split(command)[1:]).splitlines()) == len(NEW) + 6


def test_a_mistake_has_its_line_and_its_evidence_and_a_confusion_its_example(report):
    for name in "billing", "abuse", "login":
        report.locator("#answer").select_option("")
        report.locator("#truth").select_option(name)
        truth, answer, _ = report.locator(".confusion:visible").first.inner_text().split("\t")
        assert truth == name
        report.locator("#answer").select_option(answer)
        expect(report.locator(".mistake:visible").first).to_contain_text(
            f"Labelled {name}, answered {answer}"
        )
    report.locator("#answer").select_option("delivery")
    long = report.locator(".mistake:visible", has_text="Line 6.")
    expect(long.locator("mark", has_text="courier")).to_be_visible()
    assert len(long.inner_text()) < 2000
    for name in "#truth", "#answer":
        report.locator(name).select_option("")


def test_nothing_is_cut_off_in_print_or_on_a_phone(report):
    hidden = """kind => [...document.querySelectorAll(kind)].filter(each => each.checkVisibility()
        && Math.max(each.scrollWidth - each.clientWidth, each.scrollHeight - each.clientHeight) > 1
    ).length"""
    report.set_viewport_size({"width": 700, "height": 200})
    report.emulate_media(media="print")
    assert report.evaluate(hidden, ".scroll") == 0
    expect(report.locator("mark").first).to_have_css("text-decoration-line", "underline")
    report.emulate_media(media="screen")
    assert_fits_a_phone(report)
    assert report.evaluate(hidden, '[aria-label="Every setting"]') == 0
    widen = """() => [...document.querySelectorAll('[text-anchor="end"]')].map(tick => {
        tick.textContent = "98.85%";
        return tick.getBBox().x;
    })"""
    assert min(report.evaluate(widen)) >= 0


def test_a_report_of_standard_input_has_a_command_that_runs(run, folder, tmp_path, monkeypatch):
    table = io.StringIO()
    csv.writer(table).writerows((row["label"], row["text"]) for row in NEW[:80])

    def pipe():
        stream = io.BufferedReader(io.BytesIO(table.getvalue().encode()))
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))

    pipe()
    run("report", folder / "one", "-", "-o", tmp_path / "r.html")
    command = re.search("<pre>(.*?)</pre>", (tmp_path / "r.html").read_text())[1]
    pipe()
    assert len(run(*shlex.split(command)[1:]).splitlines()) == 80


def test_with_tags_a_text_that_has_none_is_answered(run, folder):
    flags = folder / "tags", folder / "new_tags.jsonl", "--json", "--max-error", 99
    assert sum(not row["label"] for row in NEW_TAGGED) > 200
    assert json.loads(run("evaluate", *flags))["answered"] == 1


def test_the_page_of_tags_says_what_it_withholds_and_what_each_needs(folder, browser):
    model, texts = load(folder / "tags"), [row["text"] for row in NEW_TAGGED]
    with serving(folder / "tags") as server:
        strictest = server.ask(path="/_page")[1]["errors"][0]
        answers = zip(
            texts, model.predict(texts), model.predict(texts, max_error=strictest), strict=True
        )
        text, [tag] = next(
            (t, a.labels) for t, a, b in answers if len(a.labels) == 1 and not b.labels
        )
        tab = browser.new_page()
        tab.goto(server.url)
        tab.get_by_label("Text", exact=True).fill(text)
        expect(tab.locator("#ranked li", has_text=tag)).to_contain_text("Given: it needs")
        tab.get_by_label("Abstain").select_option(index=1)
        expect(tab.locator("#answer")).to_contain_text(f"It abstains on {tag} (")
        expect(tab.locator("#stages")).to_contain_text("Abstained.")
        expect(tab.locator("#evidence")).to_contain_text(f"spoke most for {tag}:")
        row = tab.locator("#ranked li", has_text="Withheld").inner_text()
        has, needs = map(float, re.findall(r"([\d.]+)%", row))
        assert has < needs
        tab.get_by_label("Catch at least").select_option("90% of abuse")
        expect(tab.get_by_label("Abstain")).to_have_value("")
        expect(tab.locator("#remarks")).to_contain_text(
            "To catch 90% of abuse, it gives that label from"
        )
        tab.close()
