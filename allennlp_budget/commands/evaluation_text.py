"""`evaluate`'s figures, for a terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from allennlp_budget.commands.console import printable, table
from allennlp_budget.errors import shown
from allennlp_budget.schema.rows import Row

if TYPE_CHECKING:
    from allennlp_budget.evaluation.mistakes import Mistake
    from allennlp_budget.schema.tasks import Task

_CONFUSIONS = 10
_NAME_CHARACTERS = 60


def evaluation_text(summary: Row, task: "Task", mistakes: Sequence["Mistake"]) -> str:
    parts = [budgets_table(summary["budgets"])]
    if len(frontier := summary.get("frontier", ())) > 1:
        rows = [
            [f"{e['max_drop']:g}", f"{e[task.metric]:.1%}", f"{e['texts_per_second']:,.0f}"]
            for e in frontier
        ]
        parts.append(table(["Max drop", task.titles[task.metric], "Texts/s"], rows))
    if "answered" in summary:
        parts.append(
            f"It answers {summary['answered']:.1%}, and {summary['error']:.2%} of those wrongly."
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
        parts.append(table(["Label", "Precision", "Recall", "F1", "Texts"], rows))
    if confusions := summary.get("confusions"):
        rows = [
            [e["truth"][:_NAME_CHARACTERS], e["answer"][:_NAME_CHARACTERS], f"{e['count']:,}"]
            for e in confusions[:_CONFUSIONS]
        ]
        parts.append(table(["True label", "Taken for", "Texts"], rows))
    if mistakes:
        title = "Confident mistakes, often wrong labels" if task.has_classes else "Largest errors"
        parts.append("\n".join([f"{title}:", *map(_mistake, mistakes)]))
    return "\n\n".join(parts)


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
    lines = shown(" | ".join(each.texts)), verdict
    return "\n".join(f"  {printable(line)}" for line in lines)
