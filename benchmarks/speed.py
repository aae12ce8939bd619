"""Raw text to label on one thread, beside the stock `bcn` and TF-IDF, on the demo's reviews."""

import argparse
from statistics import median

from allennlp.data.tokenizers import SpacyTokenizer
from allennlp.models import load_archive
from tqdm import tqdm

import allennlp_budget.plugin  # noqa: F401
from allennlp_budget.components.models.bcn import BudgetedBcn
from allennlp_budget.components.predictors.budget import BudgetPredictor
from allennlp_budget.data.demo_reviews import read_demo
from benchmarks.stock import stock_predictor
from benchmarks.table import markdown_table
from benchmarks.tfidf import tfidf_svm
from benchmarks.timing import Classify, Run, in_file_order, machine, sorted_by_length, timed

STOCK = "Stock bcn, sorted, batches of 32"


def contenders(archive_path: str) -> dict[str, Classify]:
    archive = load_archive(archive_path)
    if not isinstance(archive.model, BudgetedBcn):
        raise SystemExit(f"{archive_path}: this benchmark needs a budget_bcn archive")
    # The stock model gets our tokenizer, which is faster than the one it comes with.
    with_spacy = stock_predictor(archive.model, SpacyTokenizer("blank:en", pos_tags=False))
    rows = {
        STOCK: sorted_by_length(stock_predictor(archive.model), 32),
        "The same with its own tokenizer, spaCy": sorted_by_length(with_spacy, 32),
    }
    for budget in 1.0, 0.5, 0.2, 0.1:
        ours = BudgetPredictor(archive.model, archive.dataset_reader, budget=budget)
        rows[f"Budget {budget}, file order, batches of 512"] = in_file_order(ours, 512)
        if budget == 0.2:
            rows[f"Budget {budget}, file order, batches of 64"] = in_file_order(ours, 64)
            rows[f"Budget {budget}, sorted, batches of 32"] = sorted_by_length(ours, 32)
    rows["TF-IDF of 1-2-grams, linear SVM"] = tfidf_svm(read_demo("demo:train"))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", help="a model trained by bcn_dag.jsonnet on the demo's reviews")
    parser.add_argument("--data", default="demo:test", choices=["demo:test", "demo:validation"])
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()

    records = read_demo(args.data)
    rows = contenders(args.archive)
    runs: dict[str, list[Run]] = {name: [] for name in rows}
    # The contenders take turns, so that a slow spell of the machine falls on all of them.
    for name in tqdm(list(rows) * args.rounds, desc="timing"):
        runs[name].append(timed(rows[name], records))

    speeds = {name: [run.texts_per_second for run in each] for name, each in runs.items()}
    table = [
        [
            name,
            f"{runs[name][0].accuracy:.1%}",
            f"{median(each):,.0f}",
            f"{min(each):,.0f}-{max(each):,.0f}",
            f"{median(each) / median(speeds[STOCK]):.1f}x",
        ]
        for name, each in speeds.items()
    ]
    print(f"{len(records):,} texts of {args.data}; median of {args.rounds} rounds; {machine()}\n")
    print(markdown_table(["", "Accuracy", "Texts/s", "Range", "Over stock"], table))


if __name__ == "__main__":
    main()
