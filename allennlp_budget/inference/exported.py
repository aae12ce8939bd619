"""An `Engine` as a folder, and back. docs/export.md describes the format."""

import io
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cutting import Cutting
from allennlp_budget.core.dials import Dials
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.core.pieces import Pieces
from allennlp_budget.core.scorer import FirstWords, RandomWords, Ranking, Scorer
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.inference.answers import Answers
from allennlp_budget.inference.cascade import Cascade, Stage
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.manifest import read_files, write_files
from allennlp_budget.inference.onnx_network import onnx_network

GRAPH = "network.onnx"
_WORDS, _RANKINGS, _LINEAR = "words.json", "rankings.npz", "linear.npz"
_PIECES = "tokenizer.json"
_TOKENIZER = {"type": "budget_words", "rules": 1, "normal_form": "NFKC, case folded"}

Arrays = dict[str, NDArray[Any]]


def save_engine(folder: Path, engine: Engine, graph: bytes, about: dict[str, Any]) -> None:
    """`about` tells a reader of the manifest how the export was made. Loading ignores it."""
    dials, cascade = engine.dials, engine.cascade
    words: list[str | None] = [None] * len(dials.vocabulary.places)
    for form, row in engine.lexicon.rows.items():
        words[row] = form
    rankings: Arrays = {"vocabulary_places": dials.vocabulary.places.astype(np.int32)}
    selectors = {}
    for number, (name, scorer) in enumerate(dials.scorers.items()):
        selectors[name] = _described(scorer) | {"number": number}
        rankings[f"quantiles_{number}"] = dials.quantiles[name]
        if isinstance(scorer, Ranking):
            rankings[f"scores_{number}"] = scorer.table
    files = {
        GRAPH: graph,
        _WORDS: json.dumps(words, separators=(",", ":")).encode(),
        _RANKINGS: _packed(rankings),
    }
    if cascade and (linear := cascade.linear):
        steps, weights = np.diff(linear.keys, prepend=0), linear.weights.astype(np.float16)
        files[_LINEAR] = _packed({"key_steps": steps, "weights": weights, "bias": linear.bias})
    pieces = asdict(dials.pieces) if dials.pieces else None
    if pieces:
        files[_PIECES] = pieces.pop("tokenizer").encode()
    settings = {
        "tokenizer": _TOKENIZER,
        "pieces": pieces,
        "outputs": asdict(engine.answers),
        "budget": asdict(dials.budget),
        "cutting": asdict(dials.cutting),
        "selector": dials.selector,
        "selectors": selectors,
        "vocabulary": {
            "size": dials.vocabulary.full_size,
            "is_pruned": dials.vocabulary.is_pruned,
            "unknown_row": dials.unknown_row,
            "vocab_size": dials.vocab_size,
        },
        "auto": [asdict(stage) for stage in cascade.stages] if cascade else None,
        "about": about,
    }
    write_files(folder, settings, files)


def load_engine(folder: Path) -> Engine:
    return engine_from(*read_files(folder))


def engine_from(manifest: dict[str, Any], files: dict[str, bytes]) -> Engine:
    rankings, vocabulary = _unpacked(files[_RANKINGS]), manifest["vocabulary"]
    selectors, unknown_row = manifest["selectors"], vocabulary["unknown_row"]
    described = manifest.get("pieces")
    pieces = Pieces(files[_PIECES].decode(), **described) if described else None
    dials = Dials(
        scorers={name: _scorer(each, rankings) for name, each in selectors.items()},
        quantiles={name: rankings[f"quantiles_{s['number']}"] for name, s in selectors.items()},
        selector=manifest["selector"],
        budget=Budget(**manifest["budget"]),
        cutting=Cutting(**manifest["cutting"]),
        vocabulary=VocabularyOrder(
            rankings["vocabulary_places"], vocabulary["size"], vocabulary["is_pruned"]
        ),
        vocab_size=vocabulary["vocab_size"],
        unknown_row=unknown_row,
        pieces=pieces,
    )
    rows = {form: row for row, form in enumerate(json.loads(files[_WORDS])) if form is not None}
    cascade = None
    if manifest["auto"]:
        linear = _linear(_unpacked(files[_LINEAR])) if _LINEAR in files else None
        cascade = Cascade([Stage(**each) for each in manifest["auto"]], linear)
    network, answers = onnx_network(files[GRAPH], dials), Answers(**manifest["outputs"])
    is_pair = pieces is not None and pieces.sides > 1
    return Engine(
        Lexicon(rows, unknown_row), dials, network, answers, is_pair, cascade, (manifest, files)
    )


def _linear(arrays: Arrays) -> NgramModel:
    return NgramModel(arrays["key_steps"].cumsum(), arrays["weights"], arrays["bias"])


def _described(scorer: Scorer) -> dict[str, Any]:
    if isinstance(scorer, RandomWords):
        return {"type": "random_words", "seed": scorer.seed}
    return {"type": {Ranking: "ranking", FirstWords: "first_words"}[type(scorer)]}


def _scorer(described: dict[str, Any], rankings: Arrays) -> Scorer:
    if described["type"] == "ranking":
        return Ranking(rankings[f"scores_{described['number']}"])
    return FirstWords() if described["type"] == "first_words" else RandomWords(described["seed"])


def _packed(arrays: Arrays) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)  # type: ignore[arg-type]
    return file.getvalue()


def _unpacked(data: bytes) -> Arrays:
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return dict(arrays)
