"""The table kernel: right, the same on every path, and safe with any tables."""

import hashlib
import random
from dataclasses import replace

import numpy as np
import pytest

from allennlp_budget.core.packed import Packed
from allennlp_budget.core.tables.folding import fits_kernel, folded
from allennlp_budget.core.tables.kernel import paths
from allennlp_budget.core.tables.weights import KINDS, Layer, TableWeights
from tests.core.random_networks import (
    UNKNOWN,
    float_logits,
    float_network,
    kernels,
    random_texts,
    rounded_network,
)

SIGNATURE = "8923e4c4c2e0574b"


def logits_of(weights, texts, path="numpy"):
    return kernels(folded(weights, UNKNOWN))[path].logits(texts.values, texts.lengths)


@pytest.mark.parametrize("kinds", [*([kind] for kind in KINDS), KINDS * 2])
@pytest.mark.parametrize("outputs", [1, 70])
def test_it_gives_what_the_float_network_does(kinds, outputs):
    for seed in range(4):
        draw = random.Random(seed)
        network, texts = float_network(draw, kinds, outputs=outputs), random_texts(draw, 9)
        wanted = np.array([float_logits(network, text) for text in texts.split()])
        found = logits_of(TableWeights.rounded(*network), texts, paths()[0])
        assert np.abs(found - wanted).max() < 0.03 * (0.3 + wanted.std())


@pytest.mark.parametrize("path", [*paths(), "numpy"])
def test_every_path_has_one_signature_alone_and_in_a_batch(path):
    draw = random.Random(0)
    tables = folded(rounded_network(draw, KINDS * 2, rows=40, outputs=19), UNKNOWN)
    kernel, texts = kernels(tables)[path], random_texts(draw, 23, rows=40, longest=30)
    logits = kernel.logits(texts.values, texts.lengths)
    alone = [kernel.logits(text, np.int64([len(text)])) for text in texts.split()]
    assert np.array_equal(logits, np.concatenate(alone))
    assert hashlib.sha256(logits.astype("<f4").tobytes()).hexdigest()[:16] == SIGNATURE


def test_the_largest_states_of_a_very_long_text_do_not_overflow():
    """Each word keeps 31/32 of the state and adds 127/128, so the state settles at 31.75."""
    layer = Layer("gated", np.full((2, 1, 1), 9, "f"), np.zeros((2, 1), "f"))
    weights = TableWeights.rounded(
        np.float32([[1], [0]]), [layer], np.eye(3, dtype="f"), np.zeros(3, "f")
    )
    logits = logits_of(weights, Packed.of([np.zeros(300_000, np.int64)]), paths()[0])
    assert logits[0].tolist() == pytest.approx([31.75] * 3, abs=0.03)


def test_fewer_rows_and_a_file_change_no_bit():
    draw = random.Random(1)
    weights, texts = rounded_network(draw, KINDS), random_texts(draw, 9, rows=5)
    smaller = TableWeights.of_arrays(weights.of_rows(np.arange(5)).arrays())
    assert np.array_equal(logits_of(smaller, texts), logits_of(weights, texts))


@pytest.mark.parametrize(
    "damage",
    [
        {"vectors": np.zeros((12, 4), np.int8)},
        {"vector_steps": np.zeros(11, "f")},
        {"output_bias": np.float32([0, np.nan, 0])},
        {"output_weights": np.zeros((3, 2), "f")},
        {"kind_0": np.array("attention")},
        {"option_0": np.array(-1)},
        {"steps_1": np.zeros(2, "f")},
        {"recurrent_3": np.zeros((4, 2, 2), "f")},
    ],
)
def test_weights_that_do_not_fit_are_refused(damage):
    arrays = rounded_network(random.Random(2), KINDS).arrays() | damage
    with pytest.raises(ValueError, match="the network"):
        folded(TableWeights.of_arrays(arrays), UNKNOWN)


def test_tables_that_do_not_fit_and_rows_past_their_end_are_refused():
    tables = folded(rounded_network(random.Random(3), KINDS), UNKNOWN)
    for damage in (
        {"table": tables.table[:, :-1]},
        {"numbers": tables.numbers[:-1]},
        {"weights": tables.weights[:-1]},
        {"passes": tables.passes[::-1]},
        {"blank_row": 12},
    ):
        with pytest.raises(ValueError, match="do not fit"):
            replace(tables, **damage)
    for kernel in kernels(tables).values():
        for row in -1, 12:
            with pytest.raises(ValueError, match="past the end"):
                kernel.logits(np.int64([2, row]), np.int64([2]))


@pytest.mark.parametrize(("kind", "parts", "most"), [("lstm", 4, 512), ("gated", 2, 1344)])
def test_a_layer_too_wide_for_the_kernel_is_left_to_torch(kind, parts, most):
    for channels in most, most + 1:
        layer = Layer(kind, np.zeros((parts, channels, 1)), np.zeros((parts, channels)))
        assert fits_kernel([layer]) == (channels == most)
