"""Which nodes of an FP32 model can be given FP16 types at all. The others stay as they are, and are never reported."""

from collections.abc import Iterable

import onnx
import onnx_ir as ir

from trtdoc.models.editing.job import subgraphs
from trtdoc.models.editing.values import ANY_DOMAIN, T, made_by

# The inputs that give sizes, which TensorRT computes on the host and never in FP16.
_SIZES = {
    "Reshape": (1,), "Expand": (1,), "Tile": (1,), "ConstantOfShape": (0,), "Slice": (1, 2, 3, 4), "Pad": (1,),
    "Range": (0, 1, 2), "Resize": (1, 2, 3), "Upsample": (1,), "TopK": (1,), "Split": (1,), "OneHot": (1,),
    "Loop": (0,),
}  # fmt: skip
_SIZE_ARITHMETIC = {
    "Add", "Sub", "Mul", "Div", "Mod", "Neg", "Abs", "Pow", "Sqrt", "Reciprocal", "Floor", "Ceil", "Round", "Min",
    "Max", "Clip", "Cast", "CastLike", "Where", "Equal", "Less", "Greater", "ReduceMin", "ReduceMax", "ReduceProd",
    "Concat", "Gather", "Slice", "Split", "Squeeze", "Unsqueeze", "Reshape", "Identity", "Transpose", "Expand",
}  # fmt: skip
# ONNX allows FP16 here, but the numbers are coordinates or scales that must stay exact.
_EXACT = {"Upsample", "RoiAlign", "Range", "QuantizeLinear", "DequantizeLinear"}
# What ONNX Runtime's optimizer fuses a transformer into. onnx has no schemas for these, and all of them take FP16.
_FUSED = {
    "EmbedLayerNormalization", "SkipLayerNormalization", "SimplifiedLayerNormalization", "FusedMatMul", "FastGelu",
    "SkipSimplifiedLayerNormalization", "BiasGelu", "QuickGelu", "Gelu", "Attention", "MultiHeadAttention",
    "GroupQueryAttention", "RotaryEmbedding",
}  # fmt: skip
_WIDE = "trtdoc.wide_ends"


def able(model: ir.Model) -> set[ir.Node]:
    nodes = list(model.graph.all_nodes())
    found = {node for node in nodes if is_plain(node) and _takes_fp16(node, model) and not _is_quantized(node)}
    return found - _size_arithmetic(nodes)


def is_plain(node: ir.Node) -> bool:
    """Whether it has no subgraph, and all that it reads and gives are tensors of known types."""
    values = (value for value in (*node.inputs, *node.outputs) if value is not None and value.name)
    known = (isinstance(v.type, ir.TensorType) or (v.type is None and not v.uses()) for v in values)
    return not subgraphs(node) and all(known)


def schema_of(node: ir.Node, model: ir.Model) -> onnx.defs.OpSchema | None:
    try:
        return onnx.defs.get_schema(node.op_type, model.opset_imports.get(node.domain, 1), node.domain)
    except onnx.defs.SchemaError:
        return None


def mark_wide_ends(nodes: Iterable[ir.Node]) -> None:
    """Notes, before a model is widened, what its FP16 nodes read or give as FP32, such as a norm's statistics."""
    for node in (node for node in nodes if node.op_type not in ("Cast", "CastLike")):
        node.meta[_WIDE] = {value for value in (*node.inputs, *node.outputs) if value and value.dtype == T.FLOAT}


def narrowed_inputs(node: ir.Node) -> list[ir.Value | None]:
    """The inputs that are FP16 when the node is, each in its position. A Resize's scales never are."""
    count = 1 if node.op_type == "Resize" else len(node.inputs)
    return [value if at < count and _narrows(node, value) else None for at, value in enumerate(node.inputs)]


def narrowed_outputs(node: ir.Node) -> list[ir.Value]:
    return [value for value in node.outputs if _narrows(node, value)]


def _narrows(node: ir.Node, value: ir.Value | None) -> bool:
    return value is not None and value.dtype == T.FLOAT and value not in node.meta.get(_WIDE, ())


def _takes_fp16(node: ir.Node, model: ir.Model) -> bool:
    if node.op_type in _FUSED and node.domain in ANY_DOMAIN:
        return bool(narrowed_outputs(node))
    if node.domain or node.op_type in _EXACT or (schema := schema_of(node, model)) is None:
        return False
    floats = [
        formals[min(position, len(formals) - 1)]
        for values, formals in ((narrowed_inputs(node), schema.inputs), (node.outputs, schema.outputs))
        for position, value in enumerate(values)
        if value is not None and value.dtype == T.FLOAT
    ]
    return bool(floats) and all("tensor(float16)" in formal.types for formal in floats)


def _is_quantized(node: ir.Node) -> bool:
    """Whether it belongs to an 8-bit product, whose sums are far beyond FP16, and which a Cast would split."""
    casts = [cast for value in node.inputs if (cast := made_by(value, "Cast"))]
    sources = (value for reader in (node, *casts) for value in reader.inputs)
    return any(made_by(value, "DequantizeLinear", "MatMulInteger", "ConvInteger") for value in sources)


def _size_arithmetic(nodes: list[ir.Node]) -> set[ir.Node]:
    pending = [value for node in nodes for at, value in enumerate(node.inputs) if at in _SIZES.get(node.op_type, ())]
    found = set()
    while pending:
        node = made_by(pending.pop(), *_SIZE_ARITHMETIC)
        if node is not None and node not in found:
            found.add(node)
            pending += node.inputs
    return found
