"""Builds that pass and warn, for TensorRT-RTX and for a GPU."""

import numpy as np
import onnx

from confirm_models import Case

LAYER_NORM = """mean = ReduceMean<axes=[-1]>(r)  centred = Sub(r, mean)  square = Pow(centred, two)
    variance = ReduceMean<axes=[-1]>(square)  padded = Add(variance, eps)  spread = Sqrt(padded)
    unit = Div(centred, spread)  weighted = Mul(unit, gain)  y = Add(weighted, bias)"""
RMS_NORM = """square = Pow(r, two)  variance = ReduceMean<axes=[-1]>(square)  padded = Add(variance, eps)
    spread = Sqrt(padded)  inverse = Reciprocal(spread)  unit = Mul(r, inverse)  y = Mul(unit, gain)"""
# A table of 32 positions, under a profile of up to 64.
POSITIONS = Case(
    """(float[1,S,8] x) => (float[1,S,8] y) <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}> {
    sizes = Shape(x)  length = Slice(sizes, one, two)  p = Slice(table, zero, length, one)  y = Add(x, p) }""",
    {"table": (1, 32, 8)},
    "x=1x2x8,1x8x8,1x64x8",
)


def save_attention(path, kind=np.float16, norm=LAYER_NORM):
    """Attention, and then a normalization in separate nodes, as exporters write it below opset 17."""
    name = {np.float16: "float16", np.float32: "float"}[kind]
    graph = f"""({name}[2,16,64] x) => ({name}[2,16,64] y)
    <float two = {{2}}, float eps = {{1e-3}}, float scale = {{0.125}}> {{
    q = MatMul(x, wq)  k = MatMul(x, wk)  v = MatMul(x, wv)  t = Transpose<perm=[0,2,1]>(k)
    scores = MatMul(q, t)  scaled = Mul(scores, scale)  p = Softmax<axis=-1>(scaled)
    mixed = MatMul(p, v)  o = MatMul(mixed, wo)  r = Add(x, o)  {norm} }}"""
    weights = {"gain": (64,), "bias": (64,)} | dict.fromkeys(("wq", "wk", "wv", "wo"), (64, 64))
    model = onnx.load(Case(graph, weights, opset=13).save(path))
    for tensor in model.graph.initializer:
        tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor).astype(kind), tensor.name))
    del model.graph.value_info[:]
    onnx.save(model, path)
    return path
