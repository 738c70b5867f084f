"""A model's nodes under the names that TensorRT gives them, and copies that rename them or show their results."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from trtdoc.models.summary import outline

if TYPE_CHECKING:
    import onnx_ir as ir


class NodeValues(NamedTuple):
    name: str
    op: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


def layer_name(name: str | None, first_output: str | None) -> str:
    """TensorRT's parser names a node's first layer after the node, or after its first output if it has no name."""
    return name or f"node_of_{first_output}"


def nodes_of(model: Path) -> list[NodeValues]:
    """The nodes of every graph, the main graph's first."""
    from trtdoc.models.subgraphs import all_graphs

    return [
        NodeValues(layer_name(node.name, node.output[0]), node.op_type, tuple(node.input), tuple(node.output))
        for graph in all_graphs(outline(model).graph)
        for node in graph.node
        if node.output
    ]


def computed_floats(model: Path) -> dict[str, int]:
    """The main graph's floating-point values that depend on an input's numbers, in order, with their ONNX types."""
    import onnx

    graph = onnx.shape_inference.infer_shapes(outline(model)).graph
    types = {value.name: value.type.tensor_type.elem_type for value in (*graph.value_info, *graph.output)}
    varying = {value.name for value in graph.input} - {tensor.name for tensor in graph.initializer}
    for node in graph.node:
        has_body = any(attribute.HasField("g") for attribute in node.attribute)
        if has_body or (node.op_type not in ("Shape", "Size") and varying.intersection(node.input)):
            varying.update(node.output)
    floats = (onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16)
    return {
        name: types[name]
        for node in graph.node
        for name in node.output
        if name in varying and types.get(name) in floats
    }


def write_showing(source: Path, target: Path, names: Collection[str]) -> None:
    """Write a copy that has these of `computed_floats` as further outputs."""
    import onnx_ir as ir

    model, types = ir.load(source, format="protobuf"), computed_floats(source)
    for value in (value for node in model.graph for value in node.outputs):
        if value.name and value.name in names and not value.is_graph_output():
            value.dtype = ir.DataType(types[value.name])
            model.graph.outputs.append(value)
    _save(model, target)


def write_renamed(source: Path, target: Path, names: Mapping[str, str]) -> None:
    import onnx_ir as ir

    model = ir.load(source, format="protobuf")
    for node in (node for node in model.graph.all_nodes() if node.outputs):
        node.name = names.get(layer_name(node.name, node.outputs[0].name), node.name)
    _save(model, target)


def _save(model: "ir.Model", target: Path) -> None:
    import onnx_ir as ir

    weights = [value.const_value for graph in model.graphs() for value in graph.initializers.values()]
    external = any(isinstance(tensor, ir.ExternalTensor) for tensor in weights)
    data = f"{target.name}.data" if external else None
    ir.save(model, target, format="protobuf", external_data=data, size_threshold_bytes=1024)
