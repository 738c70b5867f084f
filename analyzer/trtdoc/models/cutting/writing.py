"""Writes a cut as a model of its own, with the weights that it needs. The source and its weights are only read."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import external_data_helper, helper, numpy_helper

from trtdoc.models.cutting.boundary import Cut, Port
from trtdoc.models.cutting.reading import in_order, outer_reads
from trtdoc.models.editing.files import EMBED_LIMIT, read
from trtdoc.models.local.cuts import alone, producers, region
from trtdoc.models.reference import CannotRun, Session
from trtdoc.models.subgraphs import all_graphs

_SMALL_BYTES = 1024


def read_in_order(path: Path) -> onnx.ModelProto:
    """With its nodes where a sketch has them."""
    return in_order(read(path))


def cut_from(source: onnx.ModelProto, cut: Cut, folder: Path) -> onnx.ModelProto:
    """`folder` holds the source's external weights."""
    whole = source.graph
    model = onnx.ModelProto(ir_version=source.ir_version, opset_import=source.opset_import)
    model.producer_name, model.producer_version = source.producer_name, source.producer_version
    graph = model.graph
    graph.name = whole.name or "cut"
    graph.node.extend(whole.node[index] for index in cut.nodes)
    for node in (node for inner in all_graphs(graph) for node in inner.node):
        node.input[:] = [cut.stand_ins.get(name, name) for name in node.input]
    wanted = {name for node in graph.node for name in outer_reads(node)} | cut.unread
    graph.initializer.extend(weight for weight in whole.initializer if weight.name in wanted)
    graph.sparse_initializer.extend(weight for weight in whole.sparse_initializer if weight.values.name in wanted)
    declared = {value.name: value for value in (*whole.value_info, *whole.output, *whole.input)}
    graph.input.extend(_declared(port, declared) for port in cut.inputs)
    stored = {weight.name for weight in graph.initializer}
    graph.input.extend(value for value in whole.input if value.name in stored)
    graph.output.extend(_declared(port, declared) for port in cut.outputs)
    # Only an operator of another domain needs the model to say what it gives.
    unknown = {name for node in graph.node if node.domain for name in node.output} - {port.name for port in cut.outputs}
    graph.value_info.extend(value for value in whole.value_info if value.name in unknown)
    _add_constants(model, source, cut, folder)
    model.functions.extend(called_functions(graph, source.functions))
    return model


def _declared(port: Port, declared: dict[str, onnx.ValueInfoProto]) -> onnx.ValueInfoProto:
    if port.dims is None:
        return declared.get(port.name) or onnx.ValueInfoProto(name=port.name)
    return helper.make_tensor_value_info(port.name, port.kind, port.dims)


def _add_constants(model: onnx.ModelProto, source: onnx.ModelProto, cut: Cut, folder: Path) -> None:
    """A constant that cannot be computed becomes an input."""
    graph, made_by = model.graph, producers(source)
    for port, numbers in cut.literals:
        array = np.array(numbers).astype(helper.tensor_dtype_to_np_dtype(port.kind))
        graph.initializer.append(
            numpy_helper.from_array(array.reshape([int(n or 0) for n in port.dims or ()]), port.name)
        )
    for port in cut.computed:
        if weight := _computed(source, made_by, port, folder):
            graph.initializer.append(weight)
            graph.initializer[-1].name = port.name
        else:
            graph.input.append(_declared(port, {}))
    if cut.literals or cut.computed:
        model.ir_version = max(model.ir_version, 4)  # before that, every weight had to be an input too


def _computed(
    source: onnx.ModelProto, made_by: dict[str, onnx.NodeProto], port: Port, folder: Path
) -> onnx.TensorProto | None:
    node = made_by[port.name]
    if node.op_type == "Constant" and node.attribute and node.attribute[0].HasField("t"):
        return node.attribute[0].t
    nodes, _ = region(made_by, port.name, ())
    try:
        (result,) = Session(alone(source, nodes, port.name, {}), 1, folder).results({})
    except CannotRun:
        return None
    weight = numpy_helper.from_array(result)
    return weight if weight.data_type == port.kind else None


def called_functions(graph: onnx.GraphProto, functions: Iterable[onnx.FunctionProto]) -> list[onnx.FunctionProto]:
    by_name = {(function.domain, function.name): function for function in functions}
    called, pending = set(), [node for inner in all_graphs(graph) for node in inner.node]
    while pending:
        node = pending.pop()
        if (key := (node.domain, node.op_type)) in by_name and key not in called:
            called.add(key)
            body = onnx.GraphProto(node=by_name[key].node)
            pending += [node for inner in all_graphs(body) for node in inner.node]
    return [function for key, function in by_name.items() if key in called]


def save(model: onnx.ModelProto, folder: Path, target: Path) -> None:
    """External weights are taken from `folder`. They are embedded until the file nears protobuf's limit."""
    embedded, data = model.ByteSize(), target.with_name(f"{target.name}.data")
    target.parent.mkdir(parents=True, exist_ok=True)
    for weight in _external(model):
        try:
            external_data_helper.load_external_data_for_tensor(weight, str(folder))
        except (OSError, ValueError, onnx.checker.ValidationError):
            continue  # the weight stays missing, which may be the failure
        size = len(weight.raw_data)
        del weight.external_data[:]
        weight.data_location = weight.DEFAULT
        if size <= _SMALL_BYTES or embedded + size < EMBED_LIMIT:
            embedded += size
            continue
        with data.open("ab") as file:
            external_data_helper.set_external_data(weight, data.name, file.tell(), size)
            file.write(weight.raw_data)
        weight.ClearField("raw_data")
    target.write_bytes(model.SerializeToString())


def _external(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    for graph in all_graphs(model.graph):
        attributes = (attribute.t for node in graph.node for attribute in node.attribute if attribute.HasField("t"))
        yield from (weight for weight in (*graph.initializer, *attributes) if weight.data_location == weight.EXTERNAL)
