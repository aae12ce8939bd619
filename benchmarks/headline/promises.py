"""What an export promises: to agree with its archive, and to keep `--max-drop`."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from allennlp_budget import load
from allennlp_budget.inference.cascade import Cascade, Stage
from allennlp_budget.inference.exported import load_engine
from allennlp_budget.inference.streaming import predict_lines
from allennlp_budget.schema.records import Record
from benchmarks.headline.contender import Contender


def agreement(archive: Contender, export: Contender, records: Sequence[Record]) -> dict[str, Any]:
    texts = [each["text"] for each in records]
    one, other = (load(each.path).predict(texts, each.budget) for each in (archive, export))
    pairs = list(zip(one, other, strict=True))
    return {
        "texts": len(pairs),
        "labels": sum(a.label == b.label for a, b in pairs),
        "spans": sum(a.spans == b.spans for a, b in pairs),
    }


def drops(
    autos: Sequence[Contender], linear_alone: Contender, records: Sequence[Record]
) -> list[dict[str, Any]]:
    """Each policy against the one that was most accurate on validation data."""
    references: dict[str, Any] = {}
    rows, alone = [], load_engine(Path(linear_alone.path)).cascade
    linear = alone.linear if alone else None
    for contender in autos:
        engine = load_engine(Path(contender.path))
        about = json.loads(Path(contender.path, "manifest.json").read_bytes())["about"]
        is_right, stages = _outcomes(engine, records)
        key = json.dumps([about["precision"], about["auto"]["best_stages"]])
        if key not in references:
            best = [Stage(**each) for each in about["auto"]["best_stages"]]
            cascade = Cascade(best, linear)
            references[key] = _outcomes(replace(engine, cascade=cascade), records)[0]
        losses = 100 * (references[key] - is_right)
        rows.append(
            {
                "max_drop": about["auto"]["max_drop"],
                "precision": about["precision"],
                "best": 100 * references[key].mean(),
                "drop": losses.mean(),
                "error": losses.std() / len(losses) ** 0.5,
                "shares": {name: stages[name] / len(records) for name in about["auto"]["shares"]},
            }
        )
    return rows


def _outcomes(engine: Any, records: Sequence[Record]) -> tuple[Any, Counter[str]]:
    outputs = list(predict_lines(engine, records, {"budget": "auto"}, with_spans=False))
    right = [out["label"] == each["label"] for out, each in zip(outputs, records, strict=True)]
    return np.array(right, float), Counter(each["stage"] for each in outputs)
