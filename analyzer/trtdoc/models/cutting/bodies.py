"""Cuts inside a node: in the branches of an If, the body of a Loop or Scan, or the function that it calls."""

from collections.abc import Iterable, Mapping

import numpy as np
import onnx
from onnx import helper, numpy_helper

from trtdoc.models.cutting.reading import name_of, outer_reads
from trtdoc.models.cutting.writing import called_functions
from trtdoc.models.subgraphs import all_graphs


def opened(model: onnx.ModelProto, index: int, body: int) -> onnx.ModelProto:
    """The node's body takes its place, and gives the outputs. Of a Loop or Scan, that is the first round."""
    graph = model.graph
    holder = onnx.NodeProto.FromString(graph.node[index].SerializeToString())
    del graph.node[index:]
    function = next((one for one in model.functions if (one.domain, one.name) == (holder.domain, holder.op_type)), None)
    if function:
        inner = _called(function, holder)
        present = {one.domain for one in model.opset_import}
        model.opset_import.extend(one for one in function.opset_import if one.domain not in present)
    else:
        inner = [attribute.g for attribute in holder.attribute if attribute.HasField("g")][body]
    for node in inner.node:
        node.name = name_of(node)  # its outputs may be renamed
    taken = {one.name for one in (*graph.input, *graph.initializer)} | {n for node in graph.node for n in node.output}
    own = [weight.name for weight in inner.initializer] + [name for node in inner.node for name in node.output]
    names = {name: f"{holder.output[0]}/{name}" for name in own if name in taken}
    names |= _bound(holder, inner, graph)
    _rename(inner, names)
    graph.node.extend(inner.node)
    graph.initializer.extend(inner.initializer)
    del graph.output[:]
    written = {name for node in inner.node for name in node.output}
    graph.output.extend({value.name: value for value in inner.output if value.name in written}.values())
    functions = called_functions(graph, model.functions)
    del model.functions[:]
    model.functions.extend(functions)
    model.ir_version = max(model.ir_version, 4)
    return model


def _called(function: onnx.FunctionProto, call: onnx.NodeProto) -> onnx.GraphProto:
    """A function's body as a graph, with the attributes of one call."""
    inputs, outputs = (
        [onnx.ValueInfoProto(name=name) for name in names] for names in (function.input, function.output)
    )
    body = helper.make_graph(function.node, function.name, inputs, outputs)
    given = {attribute.name: attribute for attribute in (*function.attribute_proto, *call.attribute)}
    for node in (node for graph in all_graphs(body) for node in graph.node):
        for attribute in [one for one in node.attribute if one.ref_attr_name]:
            name = attribute.name
            if attribute.ref_attr_name in given:
                attribute.CopyFrom(given[attribute.ref_attr_name])
                attribute.name = name
            else:
                node.attribute.remove(attribute)
    return body


def _bound(holder: onnx.NodeProto, inner: onnx.GraphProto, graph: onnx.GraphProto) -> dict[str, str]:
    """The outer value for each of a body's inputs. Those that the outer graph lacks are added to it."""

    def constant(label: str, value: np.ndarray) -> str:
        graph.initializer.append(numpy_helper.from_array(value, f"{holder.output[0]}/{label}"))
        return str(graph.initializer[-1].name)

    outer = [*holder.input, *[""] * len(inner.input)]
    if holder.op_type == "Loop":
        outer[:2] = constant("round", np.array(0, np.int64)), constant("goes on", np.array(True))
    elif holder.op_type == "Scan":
        attributes = {attribute.name: attribute for attribute in holder.attribute}
        count, first = attributes["num_scan_inputs"].i, constant("round", np.array(0, np.int64))
        axes = attributes["scan_input_axes"].ints if "scan_input_axes" in attributes else [0] * count
        for position, axis in enumerate(axes, len(holder.input) - count):
            item = f"{outer[position]}/item {position}"
            graph.node.append(helper.make_node("Gather", [outer[position], first], [item], name_of(holder), axis=axis))
            outer[position] = item
    return {value.name: name for value, name in zip(inner.input, outer, strict=False)}


def _rename(body: onnx.GraphProto, names: Mapping[str, str]) -> None:
    for graph in all_graphs(body):
        for node in graph.node:
            node.input[:] = [names.get(name, name) for name in node.input]
            node.output[:] = [names.get(name, name) for name in node.output]
        for value in (*graph.output, *graph.initializer):
            value.name = names.get(value.name, value.name)


def bypassed(model: onnx.ModelProto, stand_ins: Mapping[str, str]) -> onnx.ModelProto:
    """A node that gives a subgraph's output becomes an Identity, since each subgraph must compute its own."""
    for graph in reversed(list(all_graphs(model.graph))[1:]):
        outputs, passed_on = {value.name for value in graph.output}, dict[str, str]()
        for node in graph.node:
            result = next(iter(node.output), "")
            if result not in stand_ins:
                continue
            stand_in = passed_on.get(stand_ins[result], stand_ins[result])
            if result in outputs:
                node.CopyFrom(helper.make_node("Identity", [stand_in], [result], node.name))
            else:
                passed_on[result] = stand_in
        for node in (node for inner in all_graphs(graph) for node in inner.node):
            node.input[:] = [passed_on.get(name, name) for name in node.input]
        _drop_unread(graph, outputs)
    _drop_unread(model.graph, (name for node in model.graph.node for name in node.output))
    return model


def _drop_unread(graph: onnx.GraphProto, outputs: Iterable[str]) -> None:
    wanted = {*outputs, *(value.name for value in graph.input)}
    for index in reversed(range(len(graph.node))):
        if wanted.intersection(graph.node[index].output):
            wanted.update(outer_reads(graph.node[index]))
        else:
            del graph.node[index]
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in wanted:
            del graph.initializer[index]
