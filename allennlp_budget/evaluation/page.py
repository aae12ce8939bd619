"""The report as HTML. The template escapes every value, and no script is given a user's text."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.evaluation import chart as frame
from allennlp_budget.evaluation.chart import SPEED, Axis, Chart, Point
from allennlp_budget.evaluation.evaluator import Trial
from allennlp_budget.evaluation.findings import Findings
from allennlp_budget.evaluation.mistakes import answer_of, in_words
from allennlp_budget.evaluation.timing import ROUNDS
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.marking import Runs, by_side, excerpt, runs_of
from allennlp_budget.schema.rows import Row
from allennlp_budget.schema.tasks import Task

_FARTHEST = 8  # Points. A budget that loses more would flatten the chart of the good settings.


@dataclass(frozen=True)
class Names:
    data: str
    classify: str
    """The command, less its setting."""
    export: str | None
    """The command, if the model is an archive."""
    reads_standard_input: bool = False
    old_model: str | None = None


def render(findings: Findings, names: Names, against: Row | None = None) -> str:
    """Give the page of a model that was measured on new texts, and perhaps `against` another."""
    engine, task = findings.engine, findings.engine.task
    stages = engine.frontier.stages if engine.frontier else {}
    used = {name for e in findings.autos for name, share in e.figures["stages"].items() if share}
    return _template("report.html.jinja").render(
        findings=findings,
        task=task,
        names=names,
        score=_score_axis(task),
        speed=SPEED,
        rounds=ROUNDS,
        farthest=_FARTHEST,
        stages=[each for name, each in stages.items() if name in used],
        numbers={name: at for at, name in enumerate(findings.by_label.get("labels", ()))},
        frontier_chart=_frontier(findings),
        against=against,
        abstaining_chart=_abstaining(findings.max_errors),
        excerpt=excerpt,
        quoted=shlex.quote,
        dial_charts=_dials(findings),
        frame=frame,
        flag=_flag,
        marked=partial(_marked, engine.lexicon),
        in_words=in_words,
        answer_of=partial(answer_of, task),
    )


def render_cross_validated(engine: Engine, names: Names) -> str:
    """Give the page of a model that has only the figures of its training folds."""
    figures = engine.cross_validation
    assert figures is not None
    return _template("cross_validated.html.jinja").render(
        figures=figures,
        engine=engine,
        task=engine.task,
        names=names,
        score=_score_axis(engine.task),
        numbers={name: at for at, name in enumerate(figures.labels)},
        abstaining_chart=_abstaining(figures.abstaining),
        frame=frame,
    )


def _template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("allennlp_budget.evaluation", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["by_side"] = by_side
    return environment.get_template(name)


def _score_axis(task: Task) -> Axis:
    return Axis(task.titles[task.metric], task.has_classes)


def _flag(trial: Trial) -> str:
    budget, drop = trial.settings.budget, trial.settings.max_drop
    if drop is not None:
        return f"--max-drop {drop:g}"
    return f"--budget {budget}" if isinstance(budget, str) else f"--budget {budget:g}"


def _frontier(findings: Findings) -> Chart:
    task, whole = findings.engine.task, findings.budgets[-1].figures

    def point(each: Trial) -> Point:
        name = "TF-IDF" if each is findings.peer else _flag(each)
        speed, is_chosen = each.speed, each is findings.advice
        return Point(name, speed.median, each.figures[task.metric], speed[1:], None, is_chosen)

    near = [
        each
        for each in findings.budgets
        if task.lost(each.figures[task.metric], whole[task.metric]) <= _FARTHEST
    ]
    series = {
        "Fixed budgets": list(map(point, near)),
        "Auto": list(map(point, findings.autos)),
        "The linear peer": [point(findings.peer)] if findings.peer else [],
    }
    score = _score_axis(task)
    return Chart(f"{score.title} against speed", SPEED, score, dict(series))


def _abstaining(rows: Sequence[Row]) -> Chart | None:
    """Chart what some values of `max_error` give or, failing those, the surest answers."""

    def name_of(row: Row) -> str:
        if "max_error" in row:
            return f"--max-error {row['max_error']:g}"
        return f"The surest {row['answered']:.0%}"

    points = [Point(name_of(row), row["answered"], row["error"]) for row in rows]
    axes = Axis("Texts answered", is_share=True), Axis("Wrong answers", is_share=True)
    title = "Wrong answers against texts answered"
    return Chart(title, *axes, {title: points}) if points[1:] else None


def _dials(findings: Findings) -> list[Chart]:
    metric, score = findings.engine.task.metric, _score_axis(findings.engine.task)

    def points(rows: Sequence[Row], key: str) -> list[Point]:
        return [
            Point(
                f"--budget {each['budget']:g}"
                if key == "words_read"
                else f"--vocab-size {each[key]}",
                *(each[key], each[metric], None, each[f"{metric}_interval"]),
            )
            for each in rows
        ]

    ours = {"Selected words": [each.figures for each in findings.budgets]}
    read = {name: points(own, "words_read") for name, own in (ours | findings.controls).items()}
    known = "Pieces known" if findings.engine.dials.pieces else "Words known"
    return [
        Chart(f"{score.title} against words read", Axis("Words read"), score, dict(read)),
        Chart(
            f"{score.title} against {known.lower()}",
            *(Axis(known, is_log=True), score),
            {known: points(findings.by_vocab_size, "vocab_size")},
        ),
    ]


def _marked(lexicon: Lexicon, texts: Sequence[str], marks: Sequence[Any], most: int) -> list[Runs]:
    """Each of `marks` has some spans for each text."""
    return [runs_of(text, lexicon, own, most) for text, *own in zip(texts, *marks, strict=True)]
