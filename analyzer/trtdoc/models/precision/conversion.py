"""Writes a network with some of its nodes in FP16, through ONNX Runtime's float16 converter.

The converter decides types, attributes and Casts, and rounds the weights. Left to itself it would pass each tensor
between two FP32 nodes through FP16, round a constant that both kinds of node read, and put a subgraph's Casts in the
main graph. So it is given the nodes of all graphs as one list, with no weights, and its answer is put back here.
"""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import onnx
import onnx_ir as ir
from onnx import helper
from onnx_ir.passes import common as passes
from onnxruntime.transformers import float16

from trtdoc.errors import TrtdocError
from trtdoc.models.editing.values import T, arg, attr, made_by
from trtdoc.models.precision.eligibility import narrowed_inputs, narrowed_outputs
from trtdoc.models.precision.files import numbers_of, save
from trtdoc.models.precision.network import Network, fresh, values_of

_PIECE = 1 << 18
_STAYS = "StaysFP32"
"""The operator that the converter is shown for each node that it must leave alone."""


def write(network: Network, half: Collection[ir.Node], target: Path) -> None:
    """This uses the network up."""
    model = network.model
    taken = {value.name for value in values_of(model)} | {node.name for node in network.nodes}
    outputs = list(model.graph.outputs)
    if not all(map(_is_float, network.narrow_ends)):
        raise TrtdocError("a model with a sequence of FP16 tensors as an input or output cannot be converted")
    _shield_outputs(model, taken)
    _store_constants(model, half, taken)
    _convert(model, half, taken)
    _restore_ends(network, outputs, taken)
    model.graph.sort()
    _drop_idle_casts(model)
    passes.RemoveUnusedNodesPass()(model)
    save(model, target, network.sources)


def _store_constants(model: ir.Model, half: Collection[ir.Node], taken: set[str | None]) -> None:
    """Gives each constant the type that its readers want, and a twin if they want both."""
    for value in [value for value in values_of(model) if value.is_initializer() and value.dtype == T.FLOAT]:
        tensor, uses = value.const_value, list(value.uses())
        assert tensor is not None
        narrow = [(node, at) for node, at in uses if node in half and narrowed_inputs(node)[at] is not None]
        value.const_value = _retyped(tensor, T.FLOAT)
        if not narrow:
            continue
        twin = value
        if len(narrow) < len(uses):
            twin = ir.Value(name=fresh(f"{value.name}_fp16", taken), shape=value.shape, const_value=tensor)
            model.graph.register_initializer(twin)
            for node, at in narrow:
                node.replace_input_with(at, twin)
        twin.type, twin.const_value = ir.TensorType(T.FLOAT16), _retyped(tensor, T.FLOAT16)


def _retyped(tensor: ir.TensorProtocol, dtype: ir.DataType) -> ir.TensorProtocol:
    """Converted only when it is written, so that one tensor is in memory at a time."""

    def converted() -> ir.Tensor:
        flat, result = numbers_of(tensor).reshape(-1), np.empty(tensor.size, dtype.numpy())
        for start in range(0, flat.size, _PIECE):
            piece = flat[start : start + _PIECE]
            result[start : start + _PIECE] = (
                piece if tensor.dtype == T.FLOAT16 else float16.convert_np_to_float16(piece)
            )
        return ir.Tensor(result.reshape(tensor.shape.numpy()))

    if tensor.dtype == dtype and not isinstance(tensor, ir.ExternalTensor):
        return tensor
    shape = ir.Shape(tensor.shape.numpy())
    return ir.LazyTensor((lambda: ir.Tensor(numbers_of(tensor))) if tensor.dtype == dtype else converted, dtype, shape)


def _shield_outputs(model: ir.Model, taken: set[str | None]) -> None:
    """Ends each graph in Casts to FP32, so that its outputs keep their names and types whatever comes before."""
    for graph in list(model.graphs()):
        shields: dict[ir.Value, ir.Value] = {}
        for at, value in enumerate(graph.outputs):
            if _is_float(value) and not value.is_graph_input():
                if value not in shields:
                    name, value.name = value.name, fresh(f"{value.name}_computed", taken)
                    shields[value] = _cast(graph, value, T.FLOAT, str(name), taken)
                graph.outputs[at] = shields[value]


def _cast(graph: ir.Graph, source: ir.Value, dtype: ir.DataType, name: str, taken: set[str | None]) -> ir.Value:
    result = ir.Value(name=name, type=ir.TensorType(dtype), shape=source.shape)
    graph.append(ir.node("Cast", [source], {"to": int(dtype)}, outputs=[result], name=fresh(f"{name}_cast", taken)))
    return result


def _convert(model: ir.Model, half: Collection[ir.Node], taken: set[str | None]) -> None:
    nodes = [node for node in model.graph.all_nodes() if node in half or any(map(_is_float, _ends(node)))]
    values = [value for value in values_of(model) if _is_float(value) and value.const_value is None]
    names = {value: f"t{number}" for number, value in enumerate(values)}
    answer = float16.convert_float_to_float16(
        _as_one_list(model, nodes, half, names),
        keep_io_types=True,
        disable_shape_infer=True,
        op_block_list=[_STAYS],
    ).graph.node
    known = {name: value for value, name in names.items() if value.producer() is None}
    for node, converted in zip(nodes, answer, strict=False):
        known.update(zip(converted.output, node.outputs, strict=True))
        if node in half:
            node.attributes.update({one.name: ir.serde.deserialize_attribute(one) for one in converted.attribute})
            for value in narrowed_outputs(node):
                value.dtype = T.FLOAT16
    casts = {cast.output[0]: cast for cast in answer[len(nodes) :]}
    twins: dict[ir.Value, ir.Value] = {}

    def value_named(name: str) -> ir.Value:
        """A tensor is cast at most once, and casting it back gives the tensor itself."""
        if name in known:
            return known[name]
        source, dtype = value_named(casts[name].input[0]), T(casts[name].attribute[0].i)
        if source not in twins:
            assert source.graph is not None
            label = fresh(f"{source.name}_{'fp16' if dtype == T.FLOAT16 else 'fp32'}", taken)
            twins[source] = _cast(source.graph, source, dtype, label, taken)
            twins[twins[source]] = source
        return twins[source]

    for node, converted in zip(nodes, answer, strict=False):
        for at, name in enumerate(converted.input):
            if name:
                node.replace_input_with(at, value_named(name))


def _as_one_list(
    model: ir.Model, nodes: list[ir.Node], half: Collection[ir.Node], names: dict[ir.Value, str]
) -> onnx.ModelProto:
    """What the converter is shown. Only computed FP32 tensors have names in it."""
    proto = onnx.ModelProto(opset_import=[helper.make_opsetid("", model.opset_imports[""])])
    for value, name in names.items():
        declarations = proto.graph.value_info if value.producer() else proto.graph.input
        declarations.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))
    for number, node in enumerate(nodes):
        shown = proto.graph.node.add(op_type=_STAYS)
        inputs = list(node.inputs)
        if node in half:
            ir.serde.serialize_node_into(shown, node)
            pairs = zip(narrowed_inputs(node), inputs, strict=True)
            inputs = [value if narrow or (value and value.producer() in half) else None for narrow, value in pairs]
        shown.name = f"n{number}"  # the converter names its Casts after it, and skips a node that is named like one
        shown.input[:] = [names.get(value, "") if value else "" for value in inputs]
        shown.output[:] = [names.get(value, "") for value in node.outputs]
    return proto


def _ends(node: ir.Node) -> list[ir.Value | None]:
    return [*node.inputs, *node.outputs]


def _is_float(value: ir.Value | None) -> bool:
    return value is not None and isinstance(value.type, ir.TensorType) and value.dtype == T.FLOAT


def _restore_ends(network: Network, outputs: list[ir.Value], taken: set[str | None]) -> None:
    """Makes FP16 again the inputs and `outputs` that were."""
    graph = network.graph
    for value in (value for value in graph.inputs if value in network.narrow_ends):
        uses = list(value.uses())
        wide = _cast(graph, value, T.FLOAT, fresh(f"{value.name}_fp32", taken), taken)
        value.dtype = T.FLOAT16
        for node, at in uses:
            node.replace_input_with(at, wide)
    for before, value in zip(outputs, graph.outputs, strict=True):
        if before in network.narrow_ends and not before.is_graph_input():
            made_by(value, "Cast").attributes["to"] = ir.AttrInt64("to", T.FLOAT16)
            value.dtype = T.FLOAT16


def _drop_idle_casts(model: ir.Model) -> None:
    """Those to the type that a tensor has, and those that only undo a widening."""
    for node in list(model.graph.all_nodes()):
        if node.op_type != "Cast" or attr(node, "to") not in (T.FLOAT, T.FLOAT16):
            continue
        source, result, graph = arg(node, 0), node.outputs[0], node.graph
        if (earlier := made_by(source, "Cast")) and (earlier.inputs[0].dtype, source.dtype) == (T.FLOAT16, T.FLOAT):
            source = earlier.inputs[0]
            node.replace_input_with(0, source)
        if source.dtype != result.dtype or graph is None:
            continue
        if result.is_graph_output():
            if source.producer() is None or source.graph is not graph or source.is_graph_output():
                continue
            for at in [at for at, value in enumerate(graph.outputs) if value is result]:
                graph.outputs[at] = source
            source.name, source.shape = result.name, result.shape
        result.replace_all_uses_with(source)
        graph.remove(node, safe=True)
