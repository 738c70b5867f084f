"""Reads a model with a name of its own for every node, and writes one back. External weights stay on disk."""

import copy
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir
from google.protobuf.message import DecodeError
from onnx_ir.passes import common as passes

from trtdoc.errors import TrtdocError
from trtdoc.models.editing import files, wellformed
from trtdoc.models.node_values import layer_name
from trtdoc.models.precision.results import Node
from trtdoc.models.reference import CannotRun
from trtdoc.models.subgraphs import all_graphs

# ONNX Runtime and shape inference read sizes and axes only from embedded tensors.
_SMALL_BYTES = 1024


def read(path: Path) -> tuple[ir.Model, dict[ir.Node, Node]]:
    """The model, sorted and with its functions inlined, and what to call each node."""
    try:
        proto = files.read(path)
    except (OSError, DecodeError) as error:
        raise CannotRun(f"cannot read {path}: {error}") from error
    wellformed.mend(proto)
    model = ir.serde.deserialize_model(proto)
    # onnx_ir gives an unnamed node a name, which the user would not find in the file.
    unnamed = {tuple(node.output) for graph in all_graphs(proto.graph) for node in graph.node if not node.name}
    ir.external_data.set_base_dir(model.graph, Path(path).absolute().parent)
    model.meta["source"] = Path(path)
    if model.functions:
        passes.InlinePass()(model)
        model.functions.clear()
    model.graph.sort()
    _unpack_tensors(model)
    return model, _label(list(model.graph.all_nodes()), unnamed)


def _unpack_tensors(model: ir.Model) -> None:
    """protobuf copies a tensor's bytes at each reading, and holds the whole file for as long as any part is in use."""

    def unpacked(tensor: Any) -> Any:
        if isinstance(tensor, ir.ExternalTensor) and tensor.nbytes < _SMALL_BYTES:
            return ir.Tensor(numbers_of(tensor).copy(), tensor.dtype, name=tensor.name)
        packed = isinstance(tensor, ir.serde.TensorProtoTensor)
        return ir.Tensor(numbers_of(tensor), tensor.dtype, name=tensor.name) if packed else tensor

    for value in (value for graph in model.graphs() for value in graph.initializers.values()):
        value.const_value = unpacked(value.const_value)
    for node in model.graph.all_nodes():
        tensors = [one for one in node.attributes.values() if one.type == ir.AttributeType.TENSOR]
        node.attributes.update({one.name: ir.AttrTensor(one.name, unpacked(one.value)) for one in tensors})


def _label(nodes: list[ir.Node], unnamed: set[tuple[str, ...]]) -> dict[ir.Node, Node]:
    outputs = {node: tuple(value.name or "" for value in node.outputs) for node in nodes}
    names = {node: "" if outputs[node] in unnamed else node.name or "" for node in nodes}
    uses, described = Counter(names.values()), {}
    for index, node in enumerate(nodes):
        label = names[node]
        if not label or uses[label] > 1:
            label = layer_name(None, next(filter(None, outputs[node]), str(index)))
            while uses[label]:
                label += f"_{index}"
            uses[label] = 1
        node.name = label
        described[node] = Node(index, label, names[node], node.op_type, tuple(filter(None, outputs[node])))
    return described


def numbers_of(tensor: ir.TensorProtocol) -> np.ndarray:
    """An external tensor is mapped into memory only for as long as the array lives."""
    try:
        return np.asarray((copy.copy(tensor) if isinstance(tensor, ir.ExternalTensor) else tensor).numpy())
    except (OSError, ValueError) as error:
        raise CannotRun(f"cannot read the weights {tensor.name}: {error}") from error


def _weights(model: ir.Model) -> list[ir.TensorProtocol]:
    tensors = (value.const_value for graph in model.graphs() for value in graph.initializers.values())
    return [tensor for tensor in tensors if tensor is not None]


def external_files(model: ir.Model) -> set[Path]:
    return {Path(tensor.path).resolve() for tensor in _weights(model) if isinstance(tensor, ir.ExternalTensor)}


def save(model: ir.Model, target: Path, sources: set[Path] | None = None) -> None:
    """The weights go to TARGET.data if they are large, or came from files of their own, the `sources`."""
    sources = external_files(model) if sources is None else sources
    data = target.with_name(f"{target.name}.data")
    if {target.resolve(), data.resolve()} & {*sources, model.meta["source"].resolve()}:
        raise TrtdocError(f"the copy {target} would overwrite its own source")
    target.parent.mkdir(parents=True, exist_ok=True)
    apart = sources or sum(tensor.nbytes for tensor in _weights(model)) >= files.EMBED_LIMIT
    ir.save(
        model, target, format="protobuf", external_data=data.name if apart else None, size_threshold_bytes=_SMALL_BYTES
    )
