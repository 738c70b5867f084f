"""Reads a model into a sketch, and leaves its weights on the disk."""

import fnmatch
import heapq
import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import numpy as np
import onnx
from onnx import external_data_helper, helper

from trtdoc.builds.settings import Profile
from trtdoc.models.cutting.sizes import SHAPE_SIZED, Known, Scope, Sizer, of_array, tensor
from trtdoc.models.cutting.sketch import POINTS, USUAL, Node, Sketch, Value, shape_tensors, unnamed
from trtdoc.models.outline.weightless import without_weights
from trtdoc.models.subgraphs import all_graphs
from trtdoc.models.summary import Graph, Input, describe

# The positions of the inputs whose numbers TensorRT needs in order to know the size of the output.
_READ_AS_SHAPE = {
    "AffineGrid": (1,), "CenterCropPad": (1,), "Col2Im": (1,), "ConstantOfShape": (0,), "Expand": (1,), "OneHot": (1,),
    "Pad": (1,), "Range": (0, 1, 2), "Reshape": (1,), "Resize": (2, 3), "Slice": (1, 2, 3, 4), "Split": (1,),
    "Squeeze": (1,), "Tile": (1,), "TopK": (1,), "Unsqueeze": (1,), "Upsample": (1,), "Loop": (0,),
}  # fmt: skip
_INVENTED = (2, 4, 8, 6)
"""At each point, what stands for a size that depends on the data."""
_USUAL_LENGTH = 64
"""The size of an open dimension that has no range and is not the batch."""

Functions = Mapping[tuple[str, str], onnx.FunctionProto]


def sketch_of(path: Path, profile: Profile, fills_open_sizes: bool) -> Sketch:
    model, summary = in_order(onnx.ModelProto.FromString(without_weights(path))), describe(path)
    graph = model.graph
    _load_small_weights(graph, path.parent)
    functions = {(function.domain, function.name): function for function in model.functions}
    nodes = [_node(node, functions) for node in graph.node]
    sets_a_shape = shape_tensors(nodes)
    ranges = {name: found for name in summary.inputs if (found := _range_for(name, profile))}
    declared = {value.name: value.type for value in graph.input}
    points: list[Scope] = [{} for _ in range(POINTS)]
    for name, one in summary.inputs.items():
        is_shape = name in sets_a_shape and one.could_be_shape and not one.floating
        sizes = _sizes_of(one, ranges.get(name), is_shape, summary, fills_open_sizes)
        for point, numbers in zip(points, sizes, strict=True):
            point[name] = _input(declared[name], one, numbers, is_shape)
    sizer = Sizer(model, sets_a_shape)
    scopes = [sizer.sizes(point, invented) for point, invented in zip(points, _INVENTED, strict=True)]
    is_static = not any(one.dynamic or points[USUAL][name].data is not None for name, one in summary.inputs.items())
    return Sketch(
        nodes,
        dict(_values(scopes)),
        {name: one.dims for name, one in summary.inputs.items()},
        [value.name for value in graph.output],
        {weight.name for weight in graph.initializer} | {weight.values.name for weight in graph.sparse_initializer},
        ranges,
        bool(profile) or fills_open_sizes or is_static,
    )


def in_order(model: onnx.ModelProto) -> onnx.ModelProto:
    """TensorRT takes nodes in any order. Here each comes after those that it reads, and else where it was."""
    for graph in reversed(list(all_graphs(model.graph))):
        producer = {name: index for index, node in enumerate(graph.node) for name in node.output}
        sorter: TopologicalSorter[int] = TopologicalSorter()
        for index, node in enumerate(graph.node):
            sorter.add(index, *(producer[name] for name in outer_reads(node) if name in producer))
        try:
            sorter.prepare()
        except CycleError:  # which may be the failure
            continue
        order, ready = list[int](), list[int]()
        while sorter.is_active():
            for index in sorter.get_ready():
                heapq.heappush(ready, index)
            order.append(heapq.heappop(ready))
            sorter.done(order[-1])
        if order != sorted(order):
            nodes = [graph.node[index] for index in order]
            graph.ClearField("node")
            graph.node.extend(nodes)
    return model


def outer_reads(node: onnx.NodeProto) -> Iterator[str]:
    """What a node reads of the graph that it stands in, in its subgraphs too."""
    yield from filter(None, node.input)
    for body in (attribute.g for attribute in node.attribute if attribute.HasField("g")):
        own = {one.name for one in (*body.input, *body.initializer)} | {n for inner in body.node for n in inner.output}
        read = [name for inner in body.node for name in outer_reads(inner)] + [value.name for value in body.output]
        yield from (name for name in read if name not in own)


def name_of(node: onnx.NodeProto) -> str:
    return str(node.name or unnamed(next(filter(None, node.output), "")))


def _node(node: onnx.NodeProto, functions: Functions) -> Node:
    bodies = [attribute.g.node for attribute in node.attribute if attribute.HasField("g")]
    if function := functions.get((node.domain, node.op_type)):
        bodies = [function.node]
        functions = {key: other for key, other in functions.items() if other is not function}
    positions = _READ_AS_SHAPE.get(node.op_type, ())
    return Node(
        name_of(node),
        node.op_type,
        tuple(dict.fromkeys(outer_reads(node))),
        tuple(filter(None, node.output)),
        tuple(name for position, name in enumerate(node.input) if position in positions),
        zlib.crc32(b"".join(attribute.SerializeToString() for attribute in node.attribute)),
        tuple(tuple(_node(inner, functions) for inner in body) for body in bodies),
    )


def _load_small_weights(graph: onnx.GraphProto, folder: Path) -> None:
    for weight in graph.initializer:
        if weight.external_data and math.prod(weight.dims) <= SHAPE_SIZED:
            with suppress(OSError, ValueError, onnx.checker.ValidationError):  # the build will say what is wrong
                external_data_helper.load_external_data_for_tensor(weight, str(folder))
                del weight.external_data[:]


def _range_for(name: str, profile: Profile) -> list[list[int]] | None:
    matching = (shapes for pattern, shapes in profile.items() if "*" in pattern and fnmatch.fnmatchcase(name, pattern))
    return profile.get(name) or next(matching, None)


def _sizes_of(
    one: Input, corners: list[list[int]] | None, is_shape: bool, summary: Graph, fills_open_sizes: bool
) -> list[list[int]]:
    """An input's shape at each point, or for one that sets a shape, its numbers.

    The last point doubles what is open, which keeps the sums and multiples that a model may demand.
    """
    count = math.prod(dim for dim in one.dims if isinstance(dim, int))
    dims: Sequence[object] = [None] * count if is_shape else one.dims
    fixed = [dim if isinstance(dim, int) else summary.widths.get((one.name, axis)) for axis, dim in enumerate(dims)]
    if not corners or any(len(corner) != len(dims) for corner in corners):
        corners = [
            [size or (1 if fills_open_sizes or not axis else _USUAL_LENGTH) for axis, size in enumerate(fixed)]
        ] * 3
    return [*corners, [size or 2 * usual for size, usual in zip(fixed, corners[USUAL], strict=True)]]


def _input(declared: onnx.TypeProto, one: Input, numbers: list[int], is_shape: bool) -> Known:
    kind = declared.tensor_type.elem_type
    if not kind or not declared.tensor_type.HasField("shape"):
        return Known(declared)
    if is_shape:
        return of_array(np.array(numbers if one.dims else numbers[0]).astype(helper.tensor_dtype_to_np_dtype(kind)))
    return tensor(kind, numbers)


def _values(scopes: Sequence[Scope]) -> Iterator[tuple[str, Value]]:
    """Where a corner of the profile breaks the model, the usual point's sizes stand in."""
    for name, usual in scopes[USUAL].items():
        if usual.shape is None or not usual.kind:
            continue
        shapes, contents = [], []
        for known in (scope.get(name, usual) for scope in scopes):
            shape = known.shape if known.shape is not None and len(known.shape) == len(usual.shape) else usual.shape
            shapes.append(shape)
            if known.data is not None and shape == usual.shape == known.shape:
                contents.append(tuple(known.data.ravel().tolist()))
        yield name, Value(usual.kind, tuple(shapes), tuple(contents) if len(contents) == POINTS else None)
