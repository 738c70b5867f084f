"""Runs a network node by node, with any of its nodes in true FP16. A tensor is dropped after its last reader."""

import math
from collections import ChainMap, Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir

from trtdoc.models.comparison import compare
from trtdoc.models.editing.job import subgraphs
from trtdoc.models.precision import sums
from trtdoc.models.precision.control_flow import CONTROL_FLOW
from trtdoc.models.precision.eligibility import narrowed_inputs
from trtdoc.models.precision.files import numbers_of
from trtdoc.models.precision.kernels import LARGEST, Kernels, clamped, is_float
from trtdoc.models.precision.network import Network
from trtdoc.models.reference import CannotRun
from trtdoc.models.samples import Arrays, Sample

Watch = Callable[[ir.Node, list[Any], list[Any]], None]
"""Is shown each node with its inputs and outputs."""

MOVERS = {
    "Gather", "GatherElements", "GatherND", "Slice", "Split", "Concat", "Reshape", "Flatten", "Squeeze", "Unsqueeze",
    "Transpose", "Expand", "Tile", "Identity", "Shape", "Size",
}  # fmt: skip
"""They compute nothing, so rounding what they give is the same as rounding what they read."""


@dataclass(frozen=True)
class Arithmetic:
    half: Collection[ir.Node] = frozenset()
    """These nodes read and give FP16."""
    limit: float = LARGEST
    """Where a computed number overflows. One that is lower by a power of two leaves headroom."""
    clamps: bool = False
    """Constants are brought into FP16's range, where otherwise they become infinite or zero."""


class Machine:
    def __init__(self, network: Network) -> None:
        self.network, self.kernels = network, Kernels(network.model)
        self.last_read = {node: values for graph in network.model.graphs() for node, values in _last_reads(graph)}
        self.most_calls: Counter[ir.Graph] = Counter()
        """How often FP32 has run each subgraph. A loop whose counter stalls in FP16 would never end."""

    def run(self, feeds: Arrays, arithmetic: Arithmetic | None = None, watch: Watch | None = None) -> Arrays:
        """The outputs by name, in FP32 throughout if there is no `arithmetic`."""
        graph, run = self.network.graph, _Run(self, arithmetic or Arithmetic(), watch)
        with np.errstate(all="ignore"):
            results = run.graph(graph, [self._fed(value, feeds) for value in graph.inputs], ChainMap())
        if arithmetic is None:
            self.most_calls |= run.calls
        outputs = {}
        for value, result in zip(graph.outputs, results, strict=True):
            if isinstance(result, list):
                outputs.update({f"{value.name}_{index}": item for index, item in enumerate(result)})
            elif result is not None:
                narrow = arithmetic is not None and value in self.network.narrow_ends
                outputs[str(value.name)] = self.kernels.rounded(result) if narrow else result
        return outputs

    def error(self, sample: Sample, arithmetic: Arithmetic, watch: Watch | None = None) -> float:
        try:
            return compare(sample.expected, self.run(sample.feeds, arithmetic, watch)).relative_l2
        except CannotRun:  # a NaN has become a size or an index
            return math.inf

    def in_fp16(self, node: ir.Node, inputs: Sequence[Any], arithmetic: Arithmetic) -> list[Any]:
        """The node's outputs when it reads and gives FP16."""
        if node.op_type not in MOVERS:
            pairs = zip(narrowed_inputs(node), inputs, strict=True)
            inputs = [item if value is None else self._read(value, item, arithmetic) for value, item in pairs]
        if node.op_type == "CumSum" and is_float(inputs[0]):
            outputs = [sums.running_sum(node, inputs)]
        else:
            outputs = self.kernels.run(node, inputs)
        if (total := sums.inner_sum(node, inputs, outputs[0])) is not None:
            spoilt = 0 if node.op_type == "LpNormalization" else np.copysign(np.inf, total)
            outputs[0] = np.where(np.abs(total) > arithmetic.limit, spoilt, outputs[0]).astype(np.float32)
        if arithmetic.clamps and (node.op_type == "ConstantOfShape" or _moves_constant(node)):
            outputs = [clamped(item) if is_float(item) else item for item in outputs]
        return [self.kernels.rounded(item, arithmetic.limit) if is_float(item) else item for item in outputs]

    def _read(self, value: ir.Value, item: Any, arithmetic: Arithmetic) -> Any:
        if value.producer() in arithmetic.half or not is_float(item):
            return item
        if value.const_value is None:
            return self.kernels.rounded(item, LARGEST if value in self.network.narrow_ends else arithmetic.limit)
        if value.const_value.dtype == ir.DataType.FLOAT16:
            return item
        return self.kernels.rounded(clamped(item) if arithmetic.clamps else item)

    def _fed(self, value: ir.Value, feeds: Arrays) -> Any:
        if value.name not in feeds:
            raise CannotRun(f"the inputs have no array named {value.name}")
        array = np.asarray(feeds[str(value.name)])
        with np.errstate(over="ignore"):
            array = array.astype(np.float16) if value in self.network.narrow_ends else array
        return array.astype(value.dtype.numpy(), copy=False) if value.dtype else array


class _Run:
    def __init__(self, machine: Machine, arithmetic: Arithmetic, watch: Watch | None) -> None:
        self.machine, self.arithmetic, self.watch = machine, arithmetic, watch
        self.calls: Counter[ir.Graph] = Counter()

    def graph(self, graph: ir.Graph, inputs: Sequence[Any], outer: ChainMap[ir.Value, Any]) -> list[Any]:
        self.calls[graph] += 1
        known = self.machine.most_calls
        if self.arithmetic.half and known and self.calls[graph] > 2 * known.total() + 16:
            raise CannotRun("a loop does not end in FP16")
        scope = outer.new_child(dict(zip(graph.inputs, inputs, strict=True)))
        for node in graph:
            outputs = self._node(node, [_lookup(value, scope) for value in node.inputs], scope)
            scope.update(zip(node.outputs, outputs, strict=True))
            for value in self.machine.last_read[node]:
                del scope[value]
        return [_lookup(value, scope) for value in graph.outputs]

    def _node(self, node: ir.Node, inputs: list[Any], scope: ChainMap[ir.Value, Any]) -> list[Any]:
        if not node.domain and node.op_type in CONTROL_FLOW:
            return CONTROL_FLOW[node.op_type](node, inputs, lambda body, given: self.graph(body, given, scope))
        if node in self.arithmetic.half:
            outputs = self.machine.in_fp16(node, inputs, self.arithmetic)
        else:
            outputs = self.machine.kernels.run(node, inputs)
        if self.watch:
            self.watch(node, inputs, outputs)
        return outputs


def as_declared(model: Path, samples: Iterable[Sample]) -> float:
    """The worst error of a file whose nodes compute in the types that it gives them."""
    machine = Machine(Network(model))
    return max(machine.error(sample, Arithmetic(machine.network.declared)) for sample in samples)


def _lookup(value: ir.Value | None, scope: ChainMap[ir.Value, Any]) -> Any:
    if value is None:
        return None
    if value.const_value is not None:
        array = numbers_of(value.const_value)
        return array.astype(np.float32) if array.dtype == np.float16 else array
    if value not in scope:
        raise CannotRun(f"nothing in the model gives the tensor {value.name}")
    return scope[value]


def _moves_constant(node: ir.Node) -> bool:
    return node.op_type in MOVERS and node.inputs[0] is not None and node.inputs[0].const_value is not None


def _last_reads(graph: ir.Graph) -> Iterable[tuple[ir.Node, list[ir.Value]]]:
    """For each node, the graph's own tensors that nothing reads after it."""
    own, needed = {value for node in graph for value in node.outputs}, set(graph.outputs)
    for node in reversed(graph):
        readers = (node, *(inner for body in subgraphs(node) for inner in body.all_nodes()))
        touched = {*node.outputs, *(value for reader in readers for value in reader.inputs if value is not None)}
        yield node, list((touched & own) - needed)
        needed |= touched
