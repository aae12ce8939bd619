import numpy as np
import onnx.parser
import pytest
from allennlp_budget.export.activations import even_out, fix_scales
from onnx import numpy_helper

from allennlp_budget.export.quantizing import _quantized
from allennlp_budget.inference.onnx_network import session_of

LAYER = """
<ir_version: 8, opset_import: ["" : 17, "com.microsoft" : 1]>
layer (float[N, 32] given) => (float[N, 8] result) {
    states = Neg(given)
    product = MatMul(states, weights)
    result = Add(bias, product)
}"""


def test_a_wide_channel_costs_the_others_little_and_no_row_depends_on_its_batch():
    draw = np.random.default_rng(0).standard_normal
    rows, weights, bias = (draw(shape, np.float32) for shape in [(400, 32), (32, 8), 8])
    rows[:, 0] *= 50
    weights[0] /= 50
    wanted, examples, errors = bias - rows @ weights, [{"given": rows}], []
    for is_evened in False, True:
        model = onnx.parser.parse_model(LAYER)
        model.graph.initializer.extend(
            map(numpy_helper.from_array, (weights, bias), ("weights", "bias"))
        )
        if is_evened:
            even_out(model, examples)
            [same] = session_of(model.SerializeToString(), 1).run(None, examples[0])
            assert same == pytest.approx(wanted, abs=1e-4)
        model = onnx.load_from_string(_quantized(model, ["MatMul"]))
        fix_scales(model, examples)
        session = session_of(model.SerializeToString(), 1)
        [found], [alone] = (session.run(None, {"given": each}) for each in (rows, rows[:1]))
        assert alone.tolist() == found[:1].tolist()
        errors.append(np.abs(found - wanted).mean())
    assert errors[1] < errors[0] / 4
