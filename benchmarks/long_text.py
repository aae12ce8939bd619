"""The time and the peak memory that one text of 100,000 words takes."""

import argparse
import time

from allennlp.common.util import peak_cpu_memory
from allennlp.predictors import Predictor

import allennlp_budget.plugin  # noqa: F401
from allennlp_budget.core.words import split_words
from allennlp_budget.data.demo_reviews import read_demo

WORDS = 100_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive")
    predictor = Predictor.from_path(parser.parse_args().archive)
    text = " ".join(record["text"] for record in read_demo("demo:test")[:500])
    text = text[: split_words(text).ends[WORDS - 1]]

    start = time.perf_counter()
    output = predictor.predict_json({"text": text})
    print(
        f"Read {output['words_read']:,} of {output['words_total']:,} words in "
        f"{time.perf_counter() - start:.2f} s; the process peaked at "
        f"{peak_cpu_memory()[0] / 1e9:.2f} GB"
    )


if __name__ == "__main__":
    main()
