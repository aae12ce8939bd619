"""An export that is damaged, with its checksums put right, is refused as it loads or else works."""

import copy
import gzip
import json
import math
import random
from contextlib import suppress

import msgspec
import numpy as np
import pytest

from allennlp_budget import InputError, load
from allennlp_budget.inference.folder import arrays_in, file_of, listed, read_folder, write_folder
from tests.corpus import planted

TEXTS = ["", "w1 superb unheard-of w2 w150", *(row["text"] for row in planted(3, seed=1))]
SETTINGS = [
    {},
    {"budget": 0.3, "explain": True},
    {"vocab_size": 20, "top_k": 1},
    {"budget": 0.5, "selector": "context"},
    {"budget": 0.5, "selector": "random"},
    {"budget": "auto"},
    {"max_error": 30},
    {"max_error": {"food": 30}},
    {"min_recall": {"food": 50}},
]
ROUNDS = 150
ODD_VALUES = [None, -1, 0, 10**6, 10**30, 1e308, math.nan, "", "x", [], {}, True]


def with_odd_value(value, draw):
    """Change one place somewhere inside some JSON."""
    value = root = [copy.deepcopy(value)]
    key = 0
    while isinstance(value[key], list | dict) and value[key] and draw.random() < 0.9:
        value = value[key]
        key = draw.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if draw.random() < 0.15 and value is not root:
        del value[key]
    else:
        value[key] = draw.choice(ODD_VALUES)
    return root[0]


def with_odd_array(arrays, draw):
    name = draw.choice(sorted(arrays))
    array = np.atleast_1d(arrays[name]).copy()
    odd = [np.nan, np.inf, -1, 6e4] if array.dtype.kind == "f" else [-1, 0, 2**31 - 1]
    changes = [
        lambda: array[:-1],
        lambda: array[:0],
        lambda: array[None],
        lambda: array.astype(str),
        lambda: np.arange(array.size).reshape(array.shape) + 0.5,
        lambda: np.full(array.shape, draw.choice(odd)).astype(array.dtype),
    ]
    return arrays | {name: draw.choice(changes)()}


def damaged(manifest, files, draw):
    files, name = dict(files), draw.choice(["manifest", "manifest", *files])
    if name.endswith(".npz"):
        files[name] = file_of(with_odd_array(arrays_in(files[name]), draw))
    elif name.endswith(".json"):
        files[name] = json.dumps(with_odd_value(json.loads(files[name]), draw)).encode()
    elif name.endswith(".gz"):
        frontier = with_odd_value(json.loads(gzip.decompress(files[name])), draw)
        files[name] = gzip.compress(json.dumps(frontier).encode())
    manifest = manifest | {"files": msgspec.to_builtins(listed(files))}
    if name == "manifest":
        key = draw.choice(sorted(manifest.keys() - {"about", "format", "format_version"}))
        manifest[key] = with_odd_value(manifest[key], draw)
    return manifest, files


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_no_damage_gives_a_raw_error_or_a_nan(tags_export, tmp_path):
    original, refused = read_folder(tags_export), 0
    for seed in range(ROUNDS):
        write_folder(tmp_path / str(seed), *damaged(*original, random.Random(seed)))
        try:
            model = load(tmp_path / str(seed), threads=1)
        except InputError:
            refused += 1
            continue
        for settings in SETTINGS:
            with suppress(InputError):
                answers = model.predict(TEXTS, **settings)
                assert np.isfinite([list(each.probs.values()) for each in answers]).all(), seed
    assert 0.4 < refused / ROUNDS < 1
