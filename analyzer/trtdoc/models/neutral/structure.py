"""Finds every constant of a model, and tells those that its shapes rest on from its weights.

In `Reshape(x, Concat(Gather(Shape(x), i), c))`, `i` and `c` are structural. In `Add(x, c)`, `c` is a weight.
"""

import math
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass

import onnx
from onnx import AttributeProto, TensorProto

from trtdoc.models.neutral.standard import Standard

Holder = onnx.TensorProto | onnx.SparseTensorProto | onnx.AttributeProto

# The inputs that an operator reads as sizes, axes or counts.
_SIZES = {
    **dict.fromkeys(("Reshape", "Expand", "Tile", "Squeeze", "Unsqueeze", "Split", "Upsample", "TopK", "OneHot"), (1,)),
    **dict.fromkeys(("CumSum", "Trilu", "CenterCropPad", "AffineGrid", "ReverseSequence"), (1,)),
    **dict.fromkeys(("SplitToSequence", "SequenceAt", "SequenceErase"), (1,)),
    **dict.fromkeys(("ConstantOfShape", "If", "HannWindow", "HammingWindow", "BlackmanWindow"), (0,)),
    **dict.fromkeys(("MaxUnpool", "SequenceInsert", "NonMaxSuppression"), (2,)),
    **dict.fromkeys(("RNN", "GRU", "LSTM"), (4,)),
    **dict.fromkeys(("DFT", "Col2Im"), (1, 2)),
    **dict.fromkeys(("Pad", "STFT"), (1, 3)),
    **dict.fromkeys(("Loop", "MelWeightMatrix"), (0, 1)),
    "Range": (0, 1, 2),
    "Resize": (1, 2, 3),
    "Slice": (1, 2, 3, 4),
}
_ARITHMETIC = {
    "Abs", "Add", "And", "Cast", "Ceil", "Clip", "Concat", "ConstantOfShape", "Div", "Equal", "Expand", "Flatten",
    "Floor", "Gather", "Greater", "GreaterOrEqual", "Identity", "Less", "LessOrEqual", "Max", "Min", "Mod", "Mul",
    "Neg", "Not", "Or", "Pow", "Reciprocal", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceSum", "Reshape", "Round",
    "ScatterND", "Slice", "Split", "Sqrt", "Squeeze", "Sub", "Tile", "Transpose", "Unsqueeze", "Where",
}  # fmt: skip
_WHOLE_TYPES = (TensorProto.INT32, TensorProto.INT64, TensorProto.BOOL)
_LONGEST_OPERAND = 16
"""A pair of pads for each of 8 axes. A longer constant in a computation of sizes is a table of data."""


@dataclass
class Constant:
    holder: Holder
    name: str
    """Of its tensor, or else of its node."""
    attribute: str = ""
    """Its own name, where it is an attribute and no tensor of the graph."""
    structural: bool = False
    zero_point: bool = False


@dataclass(eq=False)
class _Value:
    """A tensor, or an attribute of a local function. One name in two graphs or functions is two values."""

    is_data: bool = False
    """It is computed from more than constants, shapes and whole numbers that are fed."""


Scope = MutableMapping[str, _Value]


def constants_of(model: onnx.ModelProto, standard: Standard) -> list[Constant]:
    flow = _Flow(model, standard)
    same, operands = flow.same, flow.operands
    sizes = _reached(flow.sizes, same)
    exact_operands = _reached(flow.sizes, same, {value: used for value, used in operands.items() if not value.is_data})
    any_operands = _reached(flow.sizes, same, operands)
    zero_points = _reached(flow.zero_points, same)
    for value, constant in flow.constants:
        count, is_whole = _form(constant.holder)
        is_operand = value in (any_operands if is_whole else exact_operands) and count <= _LONGEST_OPERAND
        constant.structural = is_operand or (value in sizes and (is_whole or count <= _LONGEST_OPERAND))
        constant.zero_point = value in zero_points
    return [constant for _, constant in flow.constants]


def _reached(start: Iterable[_Value], *edges: dict[_Value, list[_Value]]) -> set[_Value]:
    found, pending = set(), list(start)
    while pending:
        if (value := pending.pop()) not in found:
            found.add(value)
            pending += [source for sources in edges for source in sources.get(value, ())]
    return found


def _form(holder: Holder) -> tuple[float, bool]:
    """How many elements it has, and whether they are whole numbers."""
    if isinstance(holder, TensorProto):
        return math.prod(holder.dims), holder.data_type in _WHOLE_TYPES
    if isinstance(holder, AttributeProto):
        if holder.HasField("t"):
            return _form(holder.t)
        if holder.type in (AttributeProto.INT, AttributeProto.INTS):
            return len(holder.ints), True
        if holder.type in (AttributeProto.FLOAT, AttributeProto.FLOATS, AttributeProto.STRING, AttributeProto.STRINGS):
            return len(holder.floats) + len(holder.strings), False
    return math.inf, False


class _Flow:
    """Where each value of a model comes from, through subgraphs and calls of functions."""

    def __init__(self, model: onnx.ModelProto, standard: Standard) -> None:
        self.standard = standard
        self.constants: list[tuple[_Value, Constant]] = []
        self.same: dict[_Value, list[_Value]] = defaultdict(list)
        """The values that one is another name for."""
        self.operands: dict[_Value, list[_Value]] = defaultdict(list)
        self.sizes: list[_Value] = []
        self.zero_points: list[_Value] = []
        self._functions: dict[tuple[str, str, str], tuple[onnx.FunctionProto, Scope]] = {}
        bodies = [(function, _scope_of(function)) for function in model.functions]
        for function, scope in bodies:
            self._functions[function.domain, function.name, function.overload] = function, scope
        for function, scope in bodies:
            for default in function.attribute_proto:
                self._attribute(default, scope[f"@{default.name}"], function.name, scope)
            for node in function.node:
                self._node(node, scope)
        self._graph(model.graph, {})

    def _graph(self, graph: onnx.GraphProto, outer: Scope) -> tuple[list[_Value], list[_Value]]:
        """Its inputs and outputs."""
        scope = ChainMap({name: _Value() for node in graph.node for name in node.output}, outer)
        for one in graph.input:
            scope[one.name] = _Value(is_data=one.type.tensor_type.elem_type not in _WHOLE_TYPES)
        weights: list[tuple[str, Holder]] = [(tensor.name, tensor) for tensor in graph.initializer]
        for name, holder in weights + [(sparse.values.name, sparse) for sparse in graph.sparse_initializer]:
            scope[name] = _Value()
            self.constants.append((scope[name], Constant(holder, name)))
        for node in graph.node:
            self._node(node, scope)
        return [scope[one.name] for one in graph.input], _values([one.name for one in graph.output], scope)

    def _node(self, node: onnx.NodeProto, scope: Scope) -> None:
        inputs, outputs = _values(node.input, scope), _values(node.output, scope)
        operator = node.op_type if self.standard.defines(node) else ""
        for output in outputs:
            computes_sizes = operator in (*_ARITHMETIC, "Constant") and not any(one.is_data for one in inputs)
            output.is_data = not computes_sizes and operator not in ("Shape", "Size")
            if operator in _ARITHMETIC:
                (self.same if operator == "Identity" else self.operands)[output] += inputs
        slots = (1,) if operator.startswith("Reduce") else _SIZES.get(operator, ())
        self.sizes += [inputs[slot] for slot in slots if slot < len(inputs)]
        self.zero_points += inputs[2:3] if operator in ("QuantizeLinear", "DequantizeLinear") else []
        if called := self._functions.get((node.domain, node.op_type, node.overload)):
            function, inner = called
            self._join(_values(function.input, inner), inputs)
            self._join(outputs, _values(function.output, inner))
        for attribute in node.attribute:
            is_setting = self.standard.is_setting(node, attribute)
            if is_setting and not attribute.ref_attr_name:
                continue
            value = _Value()
            self.sizes += [value] * is_setting
            if called:
                self._join(_values([f"@{attribute.name}"], called[1]), [value])
            elif operator in ("Constant", "ConstantOfShape"):
                self._join(outputs, [value])
            name = next(iter(node.output), "") if operator == "Constant" else node.name or node.op_type
            for body_inputs, body_outputs in self._attribute(attribute, value, name, scope, operator == "Constant"):
                self._join_body(operator, inputs, outputs, body_inputs, body_outputs)

    def _attribute(
        self, attribute: AttributeProto, value: _Value, name: str, scope: Scope, is_tensor: bool = False
    ) -> list[tuple[list[_Value], list[_Value]]]:
        """The inputs and outputs of its graphs."""
        if attribute.ref_attr_name:
            self._join([value], _values([f"@{attribute.ref_attr_name}"], scope))
        self.constants.append((value, Constant(attribute, name, "" if is_tensor else attribute.name)))
        return [self._graph(graph, scope) for graph in _graphs(attribute)]

    def _join_body(
        self, operator: str, inputs: list[_Value], outputs: list[_Value], takes: list[_Value], gives: list[_Value]
    ) -> None:
        if operator == "If":
            self._join(outputs, gives)
        elif operator == "Loop":  # the body takes a count and a condition first, and gives a condition first
            self._join(takes, inputs)
            self._join(takes[1:], gives)
            self._join(outputs, gives[1:])

    def _join(self, values: Sequence[_Value], sources: Sequence[_Value]) -> None:
        for value, source in zip(values, sources, strict=False):
            self.same[value].append(source)


def _scope_of(function: onnx.FunctionProto) -> Scope:
    attributes = [*function.attribute, *(default.name for default in function.attribute_proto)]
    scope = {name: _Value() for node in function.node for name in node.output}
    return scope | {name: _Value(True) for name in function.input} | {f"@{name}": _Value() for name in attributes}


def _values(names: Iterable[str], scope: Scope) -> list[_Value]:
    """An input that is left out, or that nothing computes, is a value of its own."""
    return [scope[name] if name and name in scope else _Value() for name in names]


def _graphs(attribute: AttributeProto) -> Iterator[onnx.GraphProto]:
    yield from [attribute.g] * attribute.HasField("g")
    yield from attribute.graphs
