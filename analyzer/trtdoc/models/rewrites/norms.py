"""widen-norms: computes in FP32 the normalizations that an FP16 model writes out as separate nodes.

Sqrt(Add(ReduceMean(Pow(x, 2)), eps))  ->  Cast(Sqrt(Add(ReduceMean(Pow(Cast(x), 2)), eps)))

The squares pass FP16's 65504 once `x` passes 256. Their root is in range again, so the graph narrows after it.
"""

from __future__ import annotations

import onnx_ir as ir

from trtdoc.models.editing import marks, versions
from trtdoc.models.editing.emitter import Emitter
from trtdoc.models.editing.job import Job
from trtdoc.models.editing.replacing import attempt
from trtdoc.models.editing.values import T, arg, attrs, is_literal, literal, made_by

_SUMS = ("ReduceMean", "ReduceSum")
_CASTS = ("Cast", "Identity")
# What may stand between the sum of squares and its root: a division by the count, an epsilon, a change of shape.
_ON_THE_WAY = (*_CASTS, "Add", "Mul", "Div", "Max", "Clip", "Reshape", "Unsqueeze")
_LONGEST_WAY = 6


def run(job: Job) -> None:
    versions.modernize(job)
    for norm in normalizations(job):
        narrow = [node for node in norm if node.graph is not None and node.outputs[0].dtype == T.FLOAT16]
        if [node for node in narrow if attempt(job, node, _in_fp32)]:
            job.note("RMS or L2 norm" if norm[0].op_type in ("Pow", "Mul") else "layer norm")


def normalizations(job: Job) -> list[list[ir.Node]]:
    """The nodes of each, in order: the mean and its subtraction if it has them, and from the square to the root."""
    squares = [node for node in job.nodes("Pow", "Mul") if _is_square(node)]
    return [[*_centring(square), square, *rest] for square in squares if (rest := _to_the_root(square))]


def scaling_after(root: ir.Node) -> list[ir.Node]:
    """The rest of a normalization: the division by the root, and the gain and bias if it has them."""
    found: list[ir.Node] = []
    node, divided = root, False
    for _ in range(_LONGEST_WAY):
        users = node.outputs[0].consumers()
        if len(users) != 1 or users[0].op_type not in (*_CASTS, "Reciprocal", "Div", "Mul", "Add"):
            break
        node = users[0]
        of_two_tensors = sum(not _is_weight(value) for value in node.inputs) > 1
        if of_two_tensors and divided:
            break
        divided |= of_two_tensors
        found.append(node)
    return found


def _is_weight(value: ir.Value | None) -> bool:
    maker = made_by(value, *_CASTS, "Unsqueeze", "Reshape")
    return _is_weight(arg(maker, 0)) if maker else is_literal(value)


def _is_square(node: ir.Node) -> bool:
    return arg(node, 0) is arg(node, 1) if node.op_type == "Mul" else _exponent(node) == 2


def _exponent(power: ir.Node) -> float | None:
    value = arg(power, 1)
    while cast := made_by(value, *_CASTS):
        value = arg(cast, 0)
    found = literal(value)
    return float(found.item()) if found is not None and found.size == 1 else None


def _centring(square: ir.Node) -> list[ir.Node]:
    value = arg(square, 0)
    casts: list[ir.Node] = []
    while cast := made_by(value, *_CASTS):
        value, casts = arg(cast, 0), [cast, *casts]
    difference = made_by(value, "Sub")
    mean = difference and made_by(arg(difference, 1), "ReduceMean")
    return [mean, difference, *casts] if mean else []


def _to_the_root(node: ir.Node, summed: bool = False, length: int = 0) -> list[ir.Node]:
    """The nodes after this one, up to the root of the sum; none if it does not lead to one."""
    for user in node.outputs[0].consumers() if length < _LONGEST_WAY else ():
        if summed and (user.op_type == "Sqrt" or (user.op_type == "Pow" and _exponent(user) in (0.5, -0.5))):
            return [user]
        leads_on = user.op_type in (_ON_THE_WAY if summed else (*_SUMS, *_CASTS))
        if leads_on and (rest := _to_the_root(user, summed or user.op_type in _SUMS, length + 1)):
            return [user, *rest]
    return []


def _in_fp32(op: Emitter, node: ir.Node) -> ir.Value:
    if node.op_type in _CASTS:
        wide = op.widened(_wide(op, arg(node, 0)))
    else:
        inputs = [None if value is None else _wide(op, value) for value in node.inputs]
        wide = op.node(node.op_type, inputs, attrs(node))[0]
    return op.Cast(wide, to=int(T.FLOAT16))


def _wide(op: Emitter, value: ir.Value) -> ir.Value:
    """Between two widened nodes, a value is never narrowed."""
    if value.dtype != T.FLOAT16:
        return value
    narrowing = made_by(value, "Cast")
    return arg(narrowing, 0) if narrowing and marks.of_node(narrowing).depth else op.settle(op.widened(value))
