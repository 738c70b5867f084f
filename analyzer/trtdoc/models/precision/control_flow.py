"""If, Loop and Scan, run from outside ONNX Runtime so that the nodes inside them are seen and rounded too."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx_ir as ir

from trtdoc.models.editing.values import attr

Call = Callable[[ir.Graph, Sequence[Any]], list[Any]]
"""Runs a subgraph on these inputs."""


def _if(node: ir.Node, inputs: Sequence[Any], call: Call) -> list[Any]:
    return call(attr(node, "then_branch" if inputs[0].item() else "else_branch"), [])


def _loop(node: ir.Node, inputs: Sequence[Any], call: Call) -> list[Any]:
    count, condition, *carried = inputs
    body, rows = attr(node, "body"), []
    going = np.array(True) if condition is None else condition
    for trip in itertools.count() if count is None else range(int(count.item())):
        if not going.item():
            break
        going, *results = call(body, [np.array(trip, np.int64), going, *carried])
        carried, row = results[: len(carried)], results[len(carried) :]
        rows.append(row)
    return [*carried, *_stacked(rows, node.outputs[len(carried) :])]


def _scan(node: ir.Node, inputs: Sequence[Any], call: Call) -> list[Any]:
    def each(name: str, items: Sequence[Any]) -> list[int]:
        return list(attr(node, name, [0] * len(items)))

    states = len(inputs) - attr(node, "num_scan_inputs")
    carried, scanned, rows = list(inputs[:states]), inputs[states:], []
    ways = zip(scanned, each("scan_input_axes", scanned), each("scan_input_directions", scanned), strict=True)
    for slices in zip(*(np.moveaxis(item, axis, 0)[:: -1 if back else 1] for item, axis, back in ways), strict=True):
        results = call(attr(node, "body"), [*carried, *map(np.asarray, slices)])
        carried = results[:states]
        rows.append(results[states:])
    stacks = _stacked(rows, node.outputs[states:])
    ways = zip(stacks, each("scan_output_axes", stacks), each("scan_output_directions", stacks), strict=True)
    return [*carried, *(np.moveaxis(item[:: -1 if back else 1], 0, axis) for item, axis, back in ways)]


def _stacked(rows: list[list[Any]], values: Sequence[ir.Value]) -> list[np.ndarray]:
    if not rows:
        return [np.empty(0, (value.dtype or ir.DataType.FLOAT).numpy()) for value in values]
    return [np.stack(column) for column in zip(*rows, strict=True)]


CONTROL_FLOW = {"If": _if, "Loop": _loop, "Scan": _scan}
