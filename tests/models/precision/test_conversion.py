import numpy as np
import onnx
import pytest
from onnx import TensorProto
from onnxruntime.transformers.float16 import convert_float_to_float16

from confirm_models import Case
from precision_cases import analysed, between_products, blocks, kept, number, numpy_error
from rewrite_cases import build_errors
from trtdoc.errors import TrtdocError
from trtdoc.models import precision
from trtdoc.models.inputs import seeded_inputs


def ends(path):
    graph = onnx.load(path, load_external_data=False).graph
    return [(value.name, value.type) for value in (*graph.input, *graph.output)]


def in_fp32(path):
    """The nodes, other than Casts, that give FP32."""
    graph = onnx.shape_inference.infer_shapes(onnx.load(path), strict_mode=True).graph
    types = {value.name: value.type.tensor_type.elem_type for value in (*graph.value_info, *graph.output)}
    return [node.name for node in graph.node if node.op_type != "Cast" and types[node.output[0]] == TensorProto.FLOAT]


def test_only_the_kept_nodes_are_fp32_and_nothing_passes_through_fp16_between_them(tmp_path):
    model = blocks().save(tmp_path / "m.onnx")
    copy = analysed(model).copy
    assert ends(copy) == ends(model)
    assert in_fp32(copy) == ["/sqn7", "/meann7", "/sumn7", "/rootn7"]
    assert sum(node.op_type == "Cast" for node in onnx.load(copy).graph.node) == 4  # in, out, and around the norm


@pytest.mark.parametrize("same_ends", [False, True])
def test_an_fp16_model_is_widened_only_where_it_must_be(same_ends, tmp_path):
    original = blocks().save(tmp_path / "m.onnx")
    onnx.save(convert_float_to_float16(onnx.load(original), keep_io_types=same_ends), half := tmp_path / "half.onnx")
    found = analysed(half)
    assert (found.already_fp16, kept(found)) == (True, "sqn7 meann7 sumn7 rootn7")
    assert in_fp32(found.copy) == ["/sqn7", "/meann7", "/sumn7", "/rootn7"]
    assert ends(found.copy) == ends(half)
    onnx.checker.check_model(found.copy, full_check=True)
    feeds = seeded_inputs(half, {}, seed=9)
    assert numpy_error(original, found.copy, feeds) < 0.01
    precision.write_widened(half, wide := tmp_path / "wide.onnx")
    assert (ends(wide), len(in_fp32(wide))) == (ends(half), 12 * 8)
    assert numpy_error(original, wide, feeds) < 0.002


def test_what_an_fp16_model_has_in_fp32_stays_so(tmp_path):
    graph = """(float16[4,8] x) => (float16[4,8] y) { two = Constant<value = float {2}>()  p = Pow(x, two)
        w = Cast<to = 1>(p)  s = Sin(w)  n = Cast<to = 10>(s)  y = Add(n, x) }"""
    copy = analysed(Case(graph).save(tmp_path / "m.onnx")).copy
    assert in_fp32(copy) == ["/s"]
    assert [tensor.data_type for tensor in onnx.load(copy).graph.initializer] == [TensorProto.FLOAT]


def test_a_constant_that_both_kinds_of_node_read_keeps_its_digits(tmp_path):
    body = f"{number('e', 1e-10)} r = Relu(h)  s = Add(r, e)  l = Log(s)  t = Add(l, e)"
    stored = onnx.load(analysed(between_products(body).save(tmp_path / "m.onnx")).copy).graph.initializer
    numbers = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in stored}
    assert (numbers["e"], numbers["e_fp16"].dtype) == (np.float32(1e-10), np.float16)


def test_sizes_are_still_computed_in_fp32(tmp_path):
    graph = f"""(float[1,1,height,4] x) => (float[1,1,?,?] y) {{ {number("two", 2.0)} s = Shape(x)  f = Cast<to = 1>(s)
        d = Mul(f, two)  i = Cast<to = 7>(d)  front = Shape<end = 2>(x)  at = Constant<value_ints = [2, 3]>()  back = Gather(i, at)
        size = Concat<axis = 0>(front, back)  r = Resize(x, , , size)
        scales = Constant<value_floats = [1.0, 1.0, 1.5, 1.5]>()  y = Resize(r, , scales) }}"""
    precision.write_mixed(Case(graph).save(tmp_path / "m.onnx"), (), copy := tmp_path / "copy.onnx")
    assert in_fp32(copy) == ["/d"]
    assert build_errors(copy) == []


def test_outputs_that_are_inputs_constants_or_read_again_keep_their_names(tmp_path):
    graph = f"(float[4] x) => (float[4] a, float[4] b, float c, float[4] x, float[2] w) {{ {number('c', 2.0)} a = Sin(x)  b = Mul(a, c) }}"
    model = Case(graph, {"w": (2,)}).save(tmp_path / "m.onnx")
    copy = analysed(model).copy
    onnx.checker.check_model(copy, full_check=True)
    assert ends(copy) == ends(model)
    assert numpy_error(model, copy, seeded_inputs(model, {})) < 0.002


def test_a_plugin_stays_fp32_and_what_follows_it_does_not(tmp_path):
    precision.write_mixed(between_products("t = acme.Secret(h)").save(tmp_path / "m.onnx"), (), tmp_path / "copy.onnx")
    assert in_fp32(tmp_path / "copy.onnx") == ["/t"]


def test_external_weights_stay_external_and_are_never_overwritten(tmp_path):
    model = blocks().save(tmp_path / "m.onnx", save_as_external_data=True, location="weights.data")
    found = analysed(model)
    assert (tmp_path / "copy.onnx.data").stat().st_size == (tmp_path / "weights.data").stat().st_size // 2
    assert numpy_error(model, found.copy, seeded_inputs(model, {})) < 0.01
    for target in (model, tmp_path / "weights"):
        with pytest.raises(TrtdocError, match="overwrite"):
            precision.write_mixed(model, (), target)
