"""Cuts are valid models, whose inputs have the types and ranges that the whole model gives them."""

import numpy as np
import onnx
import pytest

from confirm_models import Case
from trtdoc.models.cutting import read_sketch, write_cut, write_opened
from trtdoc.models.cutting.boundary import Style, cut_of, without_fed_sizes
from trtdoc.models.reference import run_reference

RANGE = {"x": [[1, 4, 6], [2, 4, 10], [4, 4, 18]]}
RESHAPING = Case(
    """(float[N,4,L] x) => (float[N,?] y) <int64[1] first = {0}, int64[1] rest = {-1}> {
    t = Transpose<perm=[1,0,2]>(w)  c = Conv<strides=[2]>(x, t)  s = Shape(c)  n = Gather(s, first)
    to = Concat<axis=0>(n, rest)  y = Reshape(c, to) }""",
    {"w": (4, 8, 2)},
)


def cut(case, folder, nodes, style=Style.OPEN):
    source = case.save(folder / "m.onnx")
    planned = cut_of(read_sketch(source, RANGE), nodes, style)
    write_cut(source, folder / "cut.onnx", planned)
    return onnx.load(folder / "cut.onnx"), planned.profile


def test_the_profile_reaches_new_inputs_and_shape_tensors(tmp_path):
    model, profile = cut(RESHAPING, tmp_path, [5])
    onnx.checker.check_model(model, full_check=True)
    assert profile == {"c": [[1, 8, 3], [2, 8, 5], [4, 8, 9]], "to": [[1, -1], [2, -1], [4, -1]]}
    assert model.graph.input[0].type.tensor_type.shape.dim[0].dim_param == "N"
    model, profile = cut(RESHAPING, tmp_path, [5], Style.FIXED)
    assert (profile, onnx.numpy_helper.to_array(model.graph.initializer[0]).tolist()) == ({}, [2, -1])


def test_a_computed_weight_stays_a_constant(tmp_path):
    model, _ = cut(RESHAPING, tmp_path, [1])
    feeds = {"x": np.ones((2, 4, 10), np.float32)}
    part, whole = (run_reference(tmp_path / name, feeds) for name in ("cut.onnx", "m.onnx"))
    assert len(model.graph.node) == 1 and np.array_equal(part["c"].reshape(2, -1), whole["y"])


@pytest.mark.parametrize("op", ["acme.Mix(x)", "com.microsoft.FastGelu(x)"])
def test_sizes_go_on_behind_an_operator_of_another_domain(tmp_path, op):
    case = Case(f"(float[N,4,L] x) => (float[?,?] y) {{ a = {op}  b = Flatten(a)  y = Relu(b) }}")
    assert cut(case, tmp_path, [2])[1] == {"b": [[1, 24], [2, 40], [4, 72]]}


def test_a_size_that_the_data_decides_is_fed(tmp_path):
    graph = """(float[N,4,L] x) => (int64[?] y) <int64 one = {1}> {
        a = Relu(x)  b = Abs(a)  m = ReduceMax<keepdims=0>(b)  n = Cast<to=7>(m)  y = Range(one, n, one) }"""
    sketch = read_sketch(Case(graph).save(tmp_path / "m.onnx"), RANGE)
    assert without_fed_sizes(sketch, {0, 1, 2, 3, 4}) == {0, 1, 2, 3, 4}
    assert without_fed_sizes(sketch, {1, 2, 3, 4}) == {1, 3, 4}
    assert list(cut_of(sketch, [4]).profile) == ["n"]


def test_a_function_is_opened_with_the_attributes_of_its_call(tmp_path):
    text = """<ir_version: 8, opset_import: ["" : 17, "f" : 1]>
        g (float[2] x) => (float[2] y) { a = Neg(x)  y = f.Leak<slope=0.5>(a) }
        <domain: "f", opset_import: ["" : 17]> Leak<slope>(v) => (r) { a = Neg(v)  r = LeakyRelu<alpha:float=@slope>(a) }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "m.onnx")
    write_opened(tmp_path / "m.onnx", tmp_path / "open.onnx", 1, 0)
    assert not onnx.load(tmp_path / "open.onnx").functions
    assert run_reference(tmp_path / "open.onnx", {"x": np.float32([-4, 4])})["r"].tolist() == [-2, 4]
