"""Format versions 1 and 2 kept a model's plain data among its weights. This takes it out."""

import re
from collections.abc import Mapping, MutableMapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from allennlp_budget.components.selectors.linear_stage import ContextSelector
from allennlp_budget.components.selectors.selector import Selector
from allennlp_budget.components.selectors.stop_words import StopWordsSelector
from allennlp_budget.core.dials import WORDS
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.core.parts import ROLES, Parts
from allennlp_budget.core.scorer import InContext, Ranking
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.fitting.rankings import ranking_of
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.frontier import unpacked_frontier
from allennlp_budget.schema.upgrades import frontier_from_2

_DATA_KEY = re.compile(
    r"task\.\w+|(selectors\.[^.]+\.(table|quantiles|worth)|(linear_stage|join)\.\w+|usual_share"
    r"|(light_)?frontier|piece_order|(frozen_encoder\.)?exits\.\w+)\._extra_state"
)

Arrays = dict[str, NDArray[Any]]


def take_old_arrays(state: MutableMapping[str, Tensor], prefix: str = "") -> Arrays:
    """Remove the plain data of the model at `prefix` from its weights, and give it."""
    names = [key.removeprefix(prefix) for key in state if key.startswith(prefix)]
    tensors = {name: state.pop(prefix + name) for name in names if _DATA_KEY.fullmatch(name)}
    return {
        name.removesuffix("._extra_state"): tensor.cpu().numpy()
        for name, tensor in tensors.items()
        if len(tensor)
    }


def upgraded_data(
    unfitted: Engine, selectors: Mapping[str, Selector], arrays: Arrays
) -> tuple[Engine, Engine | None]:
    """Give a model's data, and beside a frozen encoder its light data too."""
    learned = {key[5:]: arrays[key].tolist() for key in arrays if key.startswith("task.")}
    linear = _linear_stage(arrays)
    scorers = dict(unfitted.dials.scorers)
    quantiles = {}
    for key in filter(re.compile(r"selectors\..+\.quantiles").fullmatch, arrays):
        name = key.split(".")[1]
        quantiles[name] = arrays[key]
        if (table := arrays.get(f"selectors.{name}.table")) is not None:
            is_stop_list = isinstance(selectors.get(name), StopWordsSelector)
            scorers[name] = Ranking((table != 0).astype(np.float32) if is_stop_list else table)
    for name, selector in selectors.items():
        if isinstance(selector, ContextSelector):
            scorers.pop(name, None)
            scorers |= {name: InContext(linear)} if linear else {}

    vocabulary = unfitted.dials.vocabulary
    worth = arrays.get(f"selectors.{WORDS}.worth", arrays.get("selectors.frequency.table"))
    if worth is not None:
        vocabulary = VocabularyOrder.by(ranking_of(worth, unfitted.dials.unknown_row).table)
    dials = replace(
        unfitted.dials,
        scorers=scorers,
        quantiles=quantiles,
        vocabulary=vocabulary,
        usual_share=float(arrays["usual_share"][0]) if "usual_share" in arrays else None,
        piece_order=arrays.get("piece_order"),
    )
    data = replace(
        unfitted, dials=dials, parts=Parts(linear), task=replace(unfitted.task, **learned)
    )
    if "join.weights" not in arrays:
        return _with_policies(data, arrays, "join.light_weights", "frontier"), None
    light = _with_policies(data, arrays, "join.light_weights", "light_frontier")
    return _with_policies(data, arrays, "join.weights", "frontier"), light


def _linear_stage(arrays: Arrays) -> NgramModel | None:
    if "linear_stage.biases" not in arrays:
        return None
    bias = arrays["linear_stage.biases"]
    keys = arrays.get("linear_stage.ngrams", np.zeros(0, np.int64))
    weights = arrays.get("linear_stage.weights", np.zeros((0, len(bias))))
    return NgramModel(keys, weights, bias, arrays.get("linear_stage.masses"))


def _with_policies(data: Engine, arrays: Arrays, weights: str, frontier: str) -> Engine:
    """Give the data with the weights and the frontier that have these keys, if they are there."""
    if weights in arrays:
        data = replace(data, weights=dict(zip(ROLES, arrays[weights].tolist(), strict=False)))
    if frontier in arrays:
        data = replace(
            data, policies=unpacked_frontier(frontier_from_2(arrays[frontier].tobytes()))
        )
    return data
