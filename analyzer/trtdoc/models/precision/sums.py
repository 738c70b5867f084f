"""Operators that hold a sum inside, which can overflow or stall in FP16 although the result would fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx_ir as ir

from trtdoc.models.editing.values import attr


def inner_sum(node: ir.Node, inputs: Sequence[Any], result: np.ndarray) -> np.ndarray | None:
    """The sum behind each number of the result, or None for an operator that has none."""
    if node.op_type in ("ReduceMean", "GlobalAveragePool"):
        return result * np.float32(inputs[0].size / max(result.size, 1))
    if node.op_type == "ReduceL2":
        return np.square(result)
    if node.op_type == "ReduceLogSum":
        return np.exp(result)
    if node.op_type == "LpNormalization":
        return np.sum(np.abs(inputs[0]) ** attr(node, "p", 2), axis=attr(node, "axis", -1), keepdims=True)
    return None


def running_sum(node: ir.Node, inputs: Sequence[Any]) -> np.ndarray:
    """A CumSum that rounds at each step, so that a count of ones ends at 2048."""
    axis = int(inputs[1].item())
    order = slice(None, None, -1 if attr(node, "reverse", 0) else 1)
    terms = np.moveaxis(inputs[0], axis, 0)[order].astype(np.float16)
    if attr(node, "exclusive", 0):
        terms = np.concatenate([np.zeros_like(terms[:1]), terms[:-1]])
    return np.moveaxis(np.cumsum(terms, axis=0, dtype=np.float16)[order], 0, axis).astype(np.float32)
