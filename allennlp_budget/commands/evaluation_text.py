"""`evaluate`'s figures, for a terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from allennlp_budget.commands.console import printable, table
from allennlp_budget.errors import shown
from allennlp_budget.schema.rows import Row

if TYPE_CHECKING:
    from allennlp_budget.evaluation.mistakes import Mistake
    from allennlp_budget.schema.tasks import Task

_LABELS = 30
_CONFUSIONS = 10
_NAME_CHARACTERS = 60
_SPEED = "texts_per_second"
_OTHER_SCORES = {
    "macro_f1": "Macro-F1 is {:.1%}",
    "precision_at_1": "precision at 1 is {:.1%}",
    "r2": "R² is {:.3f}",
    "correlation": "the correlation is {:.3f}",
}


def evaluation_text(summary: Row, task: "Task", mistakes: Sequence["Mistake"]) -> str:
    budgets = summary["budgets"]
    parts = [budgets_table(budgets) if budgets[1:] else headline(budgets[0], summary["rows"], task)]
    if len(frontier := summary.get("frontier", ())) > 1:
        rows = [
            [f"{e['max_drop']:g}", f"{e[task.metric]:.1%}", f"{e['texts_per_second']:,.0f}"]
            for e in frontier
        ]
        parts.append(table(["Max drop", task.titles[task.metric], "Texts/s"], rows))
    if "answered" in summary:
        parts.append(
            f"It answers {summary['answered']:.1%} of the texts, and {summary['error']:.2%} of "
            "the labels that it gives are wrong."
        )
    for name, own in summary.get("caught", {}).items():
        parts.append(
            f"It catches {own['recall']:.1%} of the {own['support']:,} texts of "
            f"{printable(shown(name))}. {own['false_alarms']:.1%} of the other texts are false "
            f"alarms, so that label is right {own['precision']:.1%} of the time."
        )
    if labels := summary.get("labels"):
        rows = [
            [
                name[:_NAME_CHARACTERS],
                *(f"{own[key]:.1%}" for key in ("precision", "recall", "f1")),
                f"{own['support']:,}",
            ]
            for name, own in sorted(labels.items(), key=lambda each: each[1]["f1"])
        ]
        more = f"\n{len(rows) - _LABELS:,} more labels do better; --json has all." * (
            len(rows) > _LABELS
        )
        parts.append(table(["Label", "Precision", "Recall", "F1", "Texts"], rows[:_LABELS]) + more)
    if confusions := summary.get("confusions"):
        rows = [
            [e["truth"][:_NAME_CHARACTERS], e["answer"][:_NAME_CHARACTERS], f"{e['count']:,}"]
            for e in confusions[:_CONFUSIONS]
        ]
        parts.append(table(["True label", "Taken for", "Texts"], rows))
    if mistakes:
        title = "Confident mistakes, often wrong labels" if task.has_classes else "Largest errors"
        parts.append("\n".join([f"{title}:", *map(_mistake, mistakes)]))
    if "against" in summary:
        parts += _comparison(summary["against"], task)
    return "\n\n".join(parts)


def headline(figures: Row, rows: int, task: "Task") -> str:
    """Say in a sentence how one setting fared."""
    form = "{:.1%}".format if task.has_classes else "{:.4g}".format
    low, high = map(form, figures[f"{task.metric}_interval"])
    title = task.titles[task.metric]
    text = (
        f"{title} on {rows:,} texts is {form(figures[task.metric])} (95% interval {low} to {high})"
    )
    others = [form.format(figures[key]) for key, form in _OTHER_SCORES.items() if key in figures]
    return (
        f"{text}. {'; '.join([*others, f'{figures[_SPEED]:,.0f} texts a second on one thread'])}."
    )


def _comparison(against: Row, task: "Task") -> list[str]:
    parts = [
        f"On the {against['rows']:,} texts that neither model saw, the new one has "
        f"{task.shown(against['new'])} and the old one {task.shown(against['old'])}. The new one "
        f"does better on {against['won']:,} of them, and worse on {against['lost']:,}."
    ]
    for model in "new", "old":
        if names := against.get(f"only_{model}"):
            parts.append(printable(f"Only the {model} model has {', '.join(map(shown, names))}."))
    keys = "old_recall", "new_recall", "old_f1", "new_f1"
    rows = [
        [
            e["label"][:_NAME_CHARACTERS],
            f"{e['won']:,}",
            f"{e['lost']:,}",
            *(f"{e[key]:.1%}" for key in keys),
        ]
        for e in against.get("labels", ())
    ]
    header = ["Changed most", "Won", "Lost", "Old recall", "New recall", "Old F1", "New F1"]
    return [*parts, *[table(header, rows)] * bool(rows), printable(against["verdict"])]


def budgets_table(budgets: list[Row]) -> str:
    columns = {
        "budget": ("Budget", "{}"),
        "accuracy": ("Accuracy", "{:.1%}"),
        "accuracy_interval": ("95% interval", "{0[0]:.1%} to {0[1]:.1%}"),
        "micro_f1": ("Micro-F1", "{:.1%}"),
        "micro_f1_interval": ("95% interval", "{0[0]:.1%} to {0[1]:.1%}"),
        "macro_f1": ("Macro-F1", "{:.1%}"),
        "precision_at_1": ("Precision at 1", "{:.1%}"),
        "mse": ("MSE", "{:.4g}"),
        "mse_interval": ("95% interval", "{0[0]:.4g} to {0[1]:.4g}"),
        "r2": ("R²", "{:.3f}"),
        "correlation": ("Correlation", "{:.3f}"),
        "words_read": ("Words read", "{:,.1f}"),
        "texts_per_second": ("Texts/s", "{:,.0f}"),
    }
    keys = [key for key in columns if key in budgets[0]]
    rows = [[columns[key][1].format(each[key]) for key in keys] for each in budgets]
    shares = budgets[-1].get("stages", {})
    stages = ", ".join(f"{name} answers {share:.1%}" for name, share in shares.items())
    return table([columns[key][0] for key in keys], rows) + (stages and f"\n\nOn auto, {stages}.")


def _mistake(each: "Mistake") -> str:
    sure = "" if each.confidence is None else f" at {each.confidence:.1%}"
    evidence = f"; evidence: {', '.join(each.evidence)}" if each.evidence else ""
    verdict = f"  labelled {each.truth}; answered {each.answer}{sure}{evidence}"
    lines = f"{each.place}: {shown(' | '.join(each.texts))}".removeprefix(": "), verdict
    return "\n".join(f"  {printable(line)}" for line in lines)
