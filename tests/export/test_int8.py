import numpy as np
import onnx.parser
import pytest
from onnx import numpy_helper

from allennlp_budget.export import int8
from allennlp_budget.export.int8 import Rounding, ranges_of, rounded
from allennlp_budget.inference.onnx_network import session_of

LAYER = """
<ir_version: 8, opset_import: ["" : 17, "com.microsoft" : 1]>
layer (float[N, 32] given) => (float[N, 8] result) {
    states = Neg(given)
    product = MatMul(states, weights)
    result = Add(bias, product)
}"""


def drawn():
    draw = np.random.default_rng(0).standard_normal
    return [draw(shape, np.float32) for shape in [(400, 32), (32, 8), 8]]


def error_of(rounding, examples, rows, weights, bias):
    """As a share of the exact result. No row may depend on its batch."""
    model, wanted = onnx.parser.parse_model(LAYER), bias - rows @ weights
    arrays = map(numpy_helper.from_array, (weights, bias), ("weights", "bias"))
    model.graph.initializer.extend(arrays)
    model = rounded(model, rounding, ranges_of(model, [{"given": examples}]))
    session = session_of(model.SerializeToString(), 1)
    [found], [alone] = (session.run(None, {"given": each}) for each in (rows, rows[:1]))
    assert alone == pytest.approx(found[:1], abs=1e-4)
    return np.abs(found - wanted).mean() / np.abs(wanted).mean()


def test_a_wide_channel_costs_the_others_little(monkeypatch):
    rows, weights, bias = drawn()
    rows[:, 0] *= 50
    weights[0] /= 50
    evened = error_of(Rounding.FIXED, rows, rows, weights, bias)
    monkeypatch.setattr(int8, "_UNEVEN", np.inf)
    assert evened < error_of(Rounding.FIXED, rows, rows, weights, bias) / 4


def test_a_scale_for_each_piece_serves_values_that_the_examples_never_reached():
    rows, weights, bias = drawn()
    errors = {each: error_of(each, rows, 8 * rows, weights, bias) for each in Rounding}
    assert errors.pop(Rounding.FIXED) > 0.3
    assert max(errors.values()) < 0.1
    assert errors[Rounding.WEIGHTS] < errors[Rounding.BY_PIECE]


def test_the_largest_inputs_and_weights_do_not_overflow():
    rows, weights = np.full((2, 32), -5, "f"), np.ones((32, 8), "f")
    assert error_of(Rounding.FIXED, rows, rows, weights, np.zeros(8, "f")) < 0.01
