"""One node at a time under ONNX Runtime, always in FP32, and the rounding that makes that FP16.

ONNX Runtime's CPU computes most FP16 operators in FP32 and drops the Casts between them, so a whole FP16 model never
overflows there. Here each result leaves ONNX Runtime, and is rounded before the next node reads it.
"""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import onnx_ir as ir
from onnx import helper

from trtdoc.models.precision.network import PRODUCTS
from trtdoc.models.reference import CannotRun, Session

LARGEST = float(np.finfo(np.float16).max)
LEAST_NORMAL = float(np.finfo(np.float16).tiny)
LEAST = float(np.finfo(np.float16).smallest_subnormal)
_PIECE = 1 << 16
"""ONNX Runtime rounds several times faster than numpy, in pieces that fit the processor's cache."""
_DRAWS = {"RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike", "Bernoulli", "Multinomial"}


class Kernels:
    """Nodes that differ only in their names and shapes share a session. A random node always draws the same."""

    def __init__(self, model: ir.Model) -> None:
        self._opsets = [helper.make_opsetid(domain, version) for domain, version in model.opset_imports.items()]
        self._ir_version = helper.find_min_ir_version_for(self._opsets, ignore_unknown=True)
        self._by_form: dict[bytes, Session] = {}
        self._by_node: dict[ir.Node, Session] = {}
        self._narrow = _cast(onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16)
        self._widen = _cast(onnx.TensorProto.FLOAT16, onnx.TensorProto.FLOAT)

    def run(self, node: ir.Node, inputs: Sequence[Any]) -> list[Any]:
        """One item for each of the node's outputs; None where it is left out."""
        try:
            if node not in self._by_node or node.op_type in _DRAWS:  # only a new session starts from the seed
                self._by_node[node] = self._session(node, inputs)
            feeds = {f"in{at}": item for at, item in enumerate(inputs) if item is not None}
            results = iter(self._by_node[node].results(feeds))
        except CannotRun as error:
            raise CannotRun(f"{error} (at the {node.op_type} {node.name})") from error
        return [next(results) if value.name else None for value in node.outputs]

    def rounded(self, array: np.ndarray, limit: float = LARGEST) -> np.ndarray:
        """The nearest FP16 numbers, held as FP32. A lower `limit` narrows the range at both ends, in proportion."""
        flat, result = array.reshape(-1), np.empty(array.size, np.float32)
        scale = np.float32(limit / LARGEST)
        for start in range(0, array.size, _PIECE):
            narrow = self._narrow.results({"x": flat[start : start + _PIECE] * scale})[0]
            piece = self._widen.results({"x": narrow})[0] / scale
            if limit < LARGEST and not -limit <= piece.min() <= piece.max() <= limit:
                piece = np.where(np.abs(piece) > limit, np.copysign(np.inf, piece), piece)
            result[start : start + _PIECE] = piece
        return result.reshape(array.shape)

    def _session(self, node: ir.Node, inputs: Sequence[Any]) -> Session:
        proto = ir.serde.serialize_node(node)
        for field in ("name", "doc_string", "metadata_props"):
            proto.ClearField(field)
        if node.op_type in _DRAWS and "seed" not in node.attributes:
            proto.attribute.append(helper.make_attribute("seed", float(zlib.crc32(str(node.name).encode()) >> 8)))
        proto.input[:] = ["" if item is None else f"in{at}" for at, item in enumerate(inputs)]
        proto.output[:] = [f"out{at}" if name else "" for at, name in enumerate(proto.output)]
        given = zip(proto.input, inputs, node.inputs, strict=True)
        declared = [_declaration(name, item, value) for name, item, value in given if name and value is not None]
        graph = helper.make_graph([proto], "node", declared, [onnx.ValueInfoProto(name=n) for n in proto.output if n])
        form = graph.SerializeToString()
        if form not in self._by_form or node.op_type in _DRAWS:
            model = helper.make_model(graph, opset_imports=self._opsets, ir_version=max(self._ir_version, 4))
            self._by_form[form] = Session(model, threads=0 if node.op_type in PRODUCTS else 1)
        return self._by_form[form]


def is_float(item: Any) -> bool:
    return isinstance(item, np.ndarray) and item.dtype == np.float32


def clamped(array: np.ndarray) -> np.ndarray:
    """A constant as the converter stores it: what is finite stays finite, and what is not zero stays so."""
    sizes = np.abs(array)
    return np.where((sizes > 0) & np.isfinite(sizes), np.copysign(np.clip(sizes, LEAST, LARGEST), array), array)


def _declaration(name: str, item: Any, value: ir.Value) -> onnx.ValueInfoProto:
    if not isinstance(item, list):
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(item.dtype), None)
    element = helper.np_dtype_to_tensor_dtype(item[0].dtype) if item else int(value.dtype or ir.DataType.FLOAT)
    return helper.make_tensor_sequence_value_info(name, element, None)


def _cast(source: int, target: int) -> Session:
    node = helper.make_node("Cast", ["x"], ["y"], to=target)
    ends = [helper.make_tensor_value_info("x", source, None)], [helper.make_tensor_value_info("y", target, None)]
    graph = helper.make_graph([node], "cast", *ends)
    return Session(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7), threads=1)
