"""One datatrove pipeline on one core: KIND MODEL INPUT OUTPUT. A kind of "none" has no filter."""

import sys
from typing import Any

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter


def steps_of(kind: str, model: str) -> list[Any]:
    if kind == "fasttext":
        from datatrove.pipeline.filters.fasttext_filter import FastTextClassifierFilter

        return [FastTextClassifierFilter(model, keep_labels=("pos", 0.5))]
    if kind == "ours":
        from allennlp_budget.datatrove import BudgetFilter

        return [BudgetFilter(model, keep_labels=("pos", 0.5))]
    from datatrove.pipeline.filters.lambda_filter import LambdaFilter

    return [LambdaFilter(lambda document: len(document.text) % 2 == 0)]


if __name__ == "__main__":
    kind, model, source, output = sys.argv[1:]
    pipeline = [JsonlReader(source), *steps_of(kind, model), JsonlWriter(output)]
    LocalPipelineExecutor(pipeline, logging_dir=f"{output}/.logs").run()
