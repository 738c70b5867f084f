"""A neutral copy has none of a model's names and weights, and is still a model that runs."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from private_models import RUNNABLE, convolution, custom_operator, leaks, model_of, private_bytes, quantized, walk
from trtdoc.models.neutral import neutral_copy

EVERY = (*RUNNABLE, custom_operator)


def copied(model, folder, keep=(), **options):
    onnx.save(model, folder / "real.onnx", **options)
    (folder / "copy").mkdir(exist_ok=True)
    result = neutral_copy(folder / "real.onnx", folder / "copy" / "model.onnx", keep=keep)
    return result, folder / "copy" / "model.onnx"


def weights(result, path):
    stored = {one.name: numpy_helper.to_array(one) for one in onnx.load(path).graph.initializer}
    return {name: stored[neutral] for name, neutral in result.tensors.items() if neutral in stored}


def shapes_of_outputs(path):
    session = onnxruntime.InferenceSession(path)
    fill = {"tensor(float)": np.float32(1), "tensor(bool)": True, "tensor(string)": "a"}
    sizes = {one.name: [size if isinstance(size, int) else 2 for size in one.shape] for one in session.get_inputs()}
    outputs = session.run(None, {one.name: np.full(sizes[one.name], fill[one.type]) for one in session.get_inputs()})
    assert all(np.isfinite(one).all() for one in outputs if one.dtype.kind == "f")
    return [one.shape for one in outputs]


@pytest.mark.parametrize("external", [False, True])
@pytest.mark.parametrize("make", EVERY)
def test_nothing_private_is_left(make, external, tmp_path):
    private = private_bytes(make())
    options = {"location": "zq_weights.bin", "size_threshold": 0, "convert_attribute": True}
    _, path = copied(make(), tmp_path, **(options | {"save_as_external_data": True} if external else {}))
    assert list(path.parent.iterdir()) == [path]
    assert not leaks(private, path.read_bytes())
    assert b"zq" not in b"".join(str(one).lower().encode() for one in walk(onnx.load(path)) if hasattr(one, "op_type"))


@pytest.mark.parametrize("make", EVERY)
def test_the_search_finds_each_thing_that_is_put_back(make, tmp_path):
    """So the test above can fail, for every name and every weight."""
    private = private_bytes(make())
    result, _ = copied(make(), tmp_path)
    assert {secret.kind for secret in result.secrets} == {"name", "value"}
    for secret in result.secrets:
        _, path = copied(make(), tmp_path, keep=[secret.key])
        found = leaks(private, path.read_bytes())
        assert found, secret.what
        assert all(what.startswith(("the values", "zq ")) for what in found) or secret.kind == "name"


@pytest.mark.parametrize("make", RUNNABLE)
def test_the_copy_runs_and_gives_the_same_shapes(make, tmp_path):
    _, path = copied(make(), tmp_path)
    assert shapes_of_outputs(path) == shapes_of_outputs(tmp_path / "real.onnx")


def test_the_seeded_values_do_not_depend_on_the_real_ones(tmp_path):
    other = convolution()
    for tensor in other.graph.initializer[1:]:
        tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor) * np.float32(1.7), tensor.name))
    assert copied(convolution(), tmp_path)[1].read_bytes() == copied(other, tmp_path)[1].read_bytes()


def test_scales_stay_positive_and_a_zero_point_stays_zero_or_not(tmp_path):
    values = weights(*copied(quantized(), tmp_path))
    assert values["zq_scale"] > 0 and (values["zq_scales"] > 0).all()
    assert values["zq_zero"] == 0 and values["zq_zeros"].all()


def test_scales_that_are_not_all_positive_do_not_become_so(tmp_path):
    real = {f"zq_{number}": np.float32([number + 1.5, 0]) for number in range(20)} | {"zq_all": np.float32([-1.5, -2])}
    values = weights(*copied(model_of("() => (float[2] zq_out) { zq_out = Abs(zq_all) }", **real), tmp_path))
    assert all(values[name].min() < 0 for name in real) and values["zq_all"].max() < 0


def test_a_plugins_version_stays_but_not_its_namespace(tmp_path):
    text = '(float[2] x) => (float[2] y) { y = ZqWarp<plugin_version="2", plugin_namespace="zqcorp">(x) }'
    version, namespace = onnx.load(copied(model_of(text), tmp_path)[1]).graph.node[0].attribute
    assert (version.name, version.s) == ("plugin_version", b"2")
    assert namespace.name == "plugin_namespace" and namespace.s.startswith(b"text")


def test_the_parsers_own_quantizers_keep_their_names_and_settings(tmp_path):
    text = "(float[2,64] x) => (float[2,64] y) { y = trt.TRT_FP8QuantizeLinear<block_size=32>(x, zq_scale) }"
    result, path = copied(model_of(text, zq_scale=np.float32(0.0371)), tmp_path)
    (node,) = onnx.load(path).graph.node
    assert (node.op_type, node.attribute[0].name, node.attribute[0].i) == ("TRT_FP8QuantizeLinear", "block_size", 32)
    assert weights(result, path)["zq_scale"] != np.float32(0.0371)


def test_sizes_are_kept_but_not_a_weight_that_a_size_is_computed_from(tmp_path):
    text = """(float[2] zq_in) => (float[?] zq_a, int64[?] zq_b) <float zq_rate = {1.37}, int64 zq_more = {40}> {
        zq_s = Size(zq_in)  zq_f = Cast<to=1>(zq_s)  zq_m = Mul(zq_f, zq_rate)  zq_a = Range(zq_f, zq_m, zq_f)
        zq_d = Add(zq_in, zq_bias)  zq_t = ReduceSum<keepdims=0>(zq_d)  zq_n = Cast<to=7>(zq_t)
        zq_e = Add(zq_n, zq_more)  zq_b = Range(zq_s, zq_e, zq_s) }"""
    values = weights(*copied(model_of(text, zq_bias=np.float32([4.25, 5.75])), tmp_path))
    assert values["zq_rate"] == np.float32(1.37) and values["zq_more"] == 40
    assert not set(values["zq_bias"]) & {4.25, 5.75}


@pytest.mark.parametrize("kind", [kind for kind in TensorProto.DataType.values() if kind not in (0, 8)])
def test_every_type_of_number_is_replaced(kind, tmp_path):
    real = np.random.default_rng(kind).integers(0, 2, 256).astype(helper.tensor_dtype_to_np_dtype(kind))
    model = model_of("() => (float[256] zq_out) { zq_out = Cast<to=1>(zq_w) }", zq_w=real)
    seeded = weights(*copied(model, tmp_path))["zq_w"]
    assert seeded.dtype == real.dtype and seeded.shape == real.shape
    assert (seeded.astype(np.complex64) != real.astype(np.complex64)).mean() > 0.3


def test_a_broken_model_stays_broken_and_private(tmp_path):
    model = convolution()
    private = private_bytes(model)
    model.graph.initializer[1].dims[0] = 5
    model.graph.node[1].name, model.graph.node[2].name = model.graph.node[0].name, ""
    copy = onnx.load(path := copied(model, tmp_path)[1])
    assert len(copy.graph.initializer[1].raw_data) == len(model.graph.initializer[1].raw_data)
    assert [node.name for node in copy.graph.node[:3]] == ["node1", "node1", ""]
    assert not leaks(private, path.read_bytes())


def test_a_neutral_name_is_never_a_real_one(tmp_path):
    result, _ = copied(model_of("(float[2] tensor2) => (float[2] tensor1) { tensor1 = Relu(tensor2) }"), tmp_path)
    assert set(result.tensors.values()) == {"tensor3", "tensor4"}
