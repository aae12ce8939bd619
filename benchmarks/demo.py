"""What each budget costs and saves on the demo's test reviews, and what was read of one."""

import argparse
import json
import sys
import textwrap
from pathlib import Path
from statistics import fmean

from allennlp.models import load_archive

import allennlp_budget.plugin  # noqa: F401
from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.predictors.budget import BudgetPredictor
from allennlp_budget.data.demo_reviews import read_demo
from benchmarks.table import markdown_table
from benchmarks.timing import Run, in_file_order, machine, timed

BUDGETS = (1.0, 0.5, 0.3, 0.2, 0.1, 0.05)
EXAMPLE_BUDGET = 0.2


def marked(text: str, spans: list[list[int]]) -> str:
    for start, end in reversed(spans):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", help="a model trained on the demo's reviews")
    parser.add_argument("--write-texts", type=Path, help="save the test reviews there too")
    args = parser.parse_args()
    archive, records = load_archive(args.archive), read_demo("demo:test")
    if args.write_texts:
        with atomic_path(args.write_texts) as scratch:
            scratch.write_text("".join(json.dumps(each) + "\n" for each in records), "utf-8")

    def run(budget: float, selector: str | None = None) -> Run:
        print(f"Reading at budget {budget} with {selector or 'the learned'} words", file=sys.stderr)
        predictor = BudgetPredictor(
            archive.model, archive.dataset_reader, budget=budget, selector=selector
        )
        return timed(in_file_order(predictor, 512), records)

    runs = {budget: run(budget) for budget in BUDGETS}
    table = [
        [
            str(budget),
            f"{ours.accuracy:.1%}",
            f"{fmean(output['words_read'] for output in ours.outputs):.0f}",
            f"{ours.texts_per_second:,.0f}",
            *(
                f"{run(budget, control).accuracy:.1%}" if budget <= 0.2 else ""
                for control in ("first", "random")
            ),
        ]
        for budget, ours in runs.items()
    ]
    print(f"\n{len(records):,} IMDB test reviews, on one thread of {machine()}\n")
    header = ["Budget", "Accuracy", "Words read", "Texts/s", "First words", "Random words"]
    print(markdown_table(header, table))

    record = next(
        record
        for record, output in zip(records, runs[EXAMPLE_BUDGET].outputs, strict=True)
        if 12 <= output["words_read"] <= 18 and output["label"] == record["label"]
    )
    predictor = BudgetPredictor(archive.model, archive.dataset_reader, budget=EXAMPLE_BUDGET)
    output = predictor.predict_json(record)
    print(
        f"\nA short review that it gets right at budget {EXAMPLE_BUDGET}: it reads the "
        f"{output['words_read']} words in brackets, of {output['words_total']}, and says "
        f"{output['label']} ({output['probs'][output['label']]:.0%}).\n"
    )
    print(textwrap.fill(marked(record["text"], output["spans"]).replace("<br />", " "), 100))


if __name__ == "__main__":
    main()
