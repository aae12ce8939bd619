"""The bytes that a client saves by selecting words itself."""

import argparse
import gzip
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from allennlp_budget import load, load_word_list
from allennlp_budget.components.readers.labelled_texts import read_records
from allennlp_budget.inference.opening import open_engine
from allennlp_budget.inference.word_list import word_list_of
from benchmarks.table import markdown_table


def sizes(texts: list[str]) -> tuple[float, float]:
    """The mean request's body, as it is and in gzip."""
    bodies = [json.dumps({"text": t, "budget": 1}, ensure_ascii=False).encode() for t in texts]
    packed = sum(len(gzip.compress(each)) for each in bodies)
    return sum(map(len, bodies)) / len(texts), packed / len(texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", help="a float one, whose answers do not depend on the batch")
    parser.add_argument("--data", default="imdb:test")
    args = parser.parse_args()
    records, model = list(read_records(args.data)), load(args.export)
    texts, data = (
        [each["text"] for each in records],
        word_list_of(open_engine(args.export)).encode(),
    )
    with TemporaryDirectory() as folder:
        Path(folder, "words.txt").write_bytes(data)
        words = load_word_list(Path(folder, "words.txt"))
    whole, rows = sizes(texts), []
    for budget in 1, 0.5, 0.2, 0.1:
        start = time.perf_counter()
        fragments = words.fragments(texts, budget)
        speed = len(texts) / (time.perf_counter() - start)
        sent = model.predict(fragments, 1, spans=False)
        wanted = model.predict(texts, budget, selector="words", spans=False)
        right = sum(a.label == record["label"] for a, record in zip(sent, records, strict=True))
        saved = zip(sizes(fragments), whole, strict=True)
        rows.append(
            [
                str(budget),
                f"{100 * right / len(texts):.1f}",
                *(f"{own:,.0f} ({own / full - 1:+.0%})" for own, full in saved),
                f"{sum(a.probs == b.probs for a, b in zip(sent, wanted, strict=True)):,}",
                f"{speed:,.0f}",
            ]
        )
    print(f"The list has {len(data):,} bytes, or {len(gzip.compress(data)):,} in gzip.\n")
    header = "Budget", "Accuracy", "Bytes", "In gzip", "Same answer", "Client's texts/s"
    print(markdown_table(header, rows))


if __name__ == "__main__":
    main()
