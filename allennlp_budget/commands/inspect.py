"""Show how DATA is understood: its format, columns, rows and labels."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import Any

from allennlp_budget.commands.console import described, printable, table
from allennlp_budget.commands.data_arguments import DATA_HELP, add_data_arguments, options_of
from allennlp_budget.data.dataset import Dataset, open_dataset
from allennlp_budget.errors import shown
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.rows import Row, json_text

_EXAMPLES = 3
_LABELS_SHOWN = 30


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("--json", action="store_true", help="print the summary as one JSON object")
    add_data_arguments(parser)


def run(args: Namespace) -> None:
    with open_dataset(args.data, options_of(args)) as dataset:
        summary = _summary(dataset)
        print(json_text(summary) if args.json else _text(dataset, summary))


def _summary(dataset: Dataset) -> dict[str, Any]:
    is_labelled = dataset.labels.count > 0
    labels: Counter[str] = Counter()
    targets: dict[str, dict[str, float]] = {}
    examples: list[Row] = []
    rows = characters = 0
    for row in dataset.labelled() if is_labelled else dataset.texts():
        rows += 1
        texts, label = Record.of(row).texts, row["label"] if is_labelled else None
        characters += sum(map(len, texts))
        if len(examples) < _EXAMPLES:
            examples.append({"text": "\n".join(text[:200] for text in texts), "label": label})
        labels.update([label] if isinstance(label, str) else label if type(label) is tuple else ())
        for name, value in label.items() if isinstance(label, dict) else ():
            span = targets.setdefault(name, {"min": value, "mean": 0.0, "max": value})
            span.update(min=min(span["min"], value), max=max(span["max"], value))
            span["mean"] += (value - span["mean"]) / rows
    columns = dataset.layout.columns
    return {
        "rows": rows,
        "labels": dict(sorted(labels.items(), key=lambda item: (-item[1], item[0]))),
        "targets": targets,
        "task": dataset.labels.task if is_labelled else None,
        "format": dataset.layout.format,
        "text_columns": list(columns.texts) if columns else [],
        "label_column": (columns.label or list(columns.labels) or None) if columns else None,
        "mean_characters": round(characters / rows, 1),
        "examples": examples,
        "notes": dataset.notes.lines(),
    }


def _text(dataset: Dataset, summary: dict[str, Any]) -> str:
    size = f"{summary['rows']:,} rows of {summary['mean_characters']:,.0f} characters on average"
    lines = [described(dataset), f"{size}; {summary['task'] or 'no labels'}", *summary["notes"]]
    parts = ["\n".join(map(printable, lines))]
    if labels := list(summary["labels"].items()):
        rows = [[name[:60], f"{count:,}"] for name, count in labels[:_LABELS_SHOWN]]
        more = [[f"and {len(labels) - len(rows):,} more", ""]] if len(labels) > len(rows) else []
        parts.append(table(["Label", "Rows"], rows + more))
    if targets := summary["targets"]:
        rows = [[name, *(f"{each:g}" for each in span.values())] for name, span in targets.items()]
        parts.append(table(["Target", "Least", "Mean", "Most"], rows))
    parts.append("\n".join(printable(shown(each["text"])) for each in summary["examples"]))
    return "\n\n".join(parts)
