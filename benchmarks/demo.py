"""What each budget costs and saves on the demo's test reviews, and what was read of one."""

import shutil
import sys
import textwrap
from argparse import ArgumentParser
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.harness.archives import predictor
from benchmarks.harness.data import Example, file_of, texts_of
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run, Table, main
from benchmarks.harness.scores import accuracy
from benchmarks.harness.timing import speeds

BUDGETS = 1.0, 0.5, 0.3, 0.2, 0.1, 0.05
EXAMPLE_BUDGET = 0.2
_TIMED = 512


def by_budget(run: Run) -> Rows:
    archive, held_out = run.flags.archive, run.held_out()
    texts, rows, jobs = texts_of(held_out), {}, {}
    if run.flags.write_texts:
        shutil.copy(file_of(run.cache, run.data, run.part), run.flags.write_texts)
    for budget in BUDGETS:
        print(f"Reading at budget {budget}", file=sys.stderr)
        name, predict = f"Budget {budget:g}", predictor(archive, budget=budget)
        outputs, jobs[name] = predict(texts), (predict, texts[:_TIMED])
        rows[name] = {
            "accuracy": accuracy([each["label"] for each in outputs], held_out),
            "words_read": fmean(each["words_read"] for each in outputs),
        }
        for control in ("first", "random") if budget <= 0.2 else ():
            others = predictor(archive, budget=budget, selector=control)(texts)
            rows[name][f"{control}_words"] = accuracy([e["label"] for e in others], held_out)
        if budget == EXAMPLE_BUDGET:
            _show_one(held_out, outputs)
    return {name: rows[name] | timed for name, timed in speeds(jobs, 2).items()}


def _show_one(held_out: list[Example], outputs: list[dict[str, Any]]) -> None:
    for (text, label), output in zip(held_out, outputs, strict=True):
        if 12 <= output["words_read"] <= 18 and output["label"] == label:
            for start, end in reversed(output["spans"]):
                text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
            print(
                f"\nA short review that it gets right at budget {EXAMPLE_BUDGET}: it reads the "
                f"{output['words_read']} words in brackets, of {output['words_total']}, and says "
                f"{label} ({output['probs'][label]:.0%}).\n"
            )
            print(textwrap.fill(text.replace("<br />", " "), 100), end="\n\n")
            return


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help="bcn_dag.jsonnet's model")
    parser.add_argument("--write-texts", type=Path, help="save the reviews there too")
    main("demo", {"budgets": Table(by_budget, ["demo"], [13])}, parser)
