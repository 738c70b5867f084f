"""Seeded inputs, with values that make sense for how the model uses each."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from trtdoc.models.profiles.companions import Companions
from trtdoc.models.reference import CannotRun, Shapes
from trtdoc.models.summary import outline, wiring_of

# (operator, input position) of the uses that decide which values make sense for an input.
_INDICES = {
    ("Gather", 1), ("GatherElements", 1), ("GatherND", 1), ("Scatter", 1), ("ScatterElements", 1), ("ScatterND", 1),
    ("NegativeLogLikelihoodLoss", 1), ("SoftmaxCrossEntropyLoss", 1), ("EmbedLayerNormalization", 0),
    ("EmbedLayerNormalization", 1), ("RotaryEmbedding", 1), ("SequenceAt", 1), ("RoiAlign", 2),
    ("GatherBlockQuantized", 1),
}  # fmt: skip
_SIZES = {("Resize", 3), ("ConstantOfShape", 0), ("Slice", 2), ("Range", 1), ("AffineGrid", 1), ("CenterCropPad", 1)}
_COUNTS = {("TopK", 1), ("Tile", 1), ("Loop", 0), ("Pad", 1), ("OneHot", 1), ("Resize", 2), ("BitShift", 1)}
_ONES = {("Expand", 1), ("Reshape", 1), ("Slice", 1), ("Slice", 4), ("Range", 0), ("Range", 2)}
_DIVISORS = {("Div", 1), ("Mod", 1)}
_CARRIERS = {"Cast", "Identity", "Reshape", "Squeeze", "Unsqueeze", "Flatten", "Transpose", "Expand", "Slice", "Gather"}
_CARRIERS |= {"Split", "Floor", "Ceil", "Round"}
_JOINERS = {"Concat", "Add", "Sub", "Mul", "Min", "Max"}
_LEAST_VOCABULARY = 256

VARIANTS = 5
"""Floats are normal, between 0 and 1, small, in the range of pixels, or a smooth wave. Only the first pads masks."""
SMOOTH = VARIANTS - 1


def seeded_inputs(model: Path, shapes: Shapes, seed: int = 0, variant: int = 0) -> dict[str, np.ndarray]:
    """Repeatable values for every input. An open dimension that `shapes` does not give is 1."""
    try:
        graph, wiring = outline(model).graph, wiring_of(model)
    except (OSError, DecodeError) as error:
        raise CannotRun(f"cannot read {model}: {error}") from error
    weights = {name: tuple(tensor.dims) for name, tensor in wiring.constants.items()}
    stored = {tensor.name for tensor in graph.initializer}
    inputs = [value for value in graph.input if value.name not in stored]
    sizes = {
        value.name: tuple(shapes.get(value.name, [max(d.dim_value, 1) for d in _tensor_type(value).shape.dim]))
        for value in inputs
    }
    rng = np.random.default_rng(seed if variant == 0 else (seed, variant))
    companions = Companions(model, sizes, rng, padded=variant == 0)
    feeds = {}
    for value in inputs:
        dtype = onnx.helper.tensor_dtype_to_np_dtype(_tensor_type(value).elem_type)
        uses = list(_uses(value.name, wiring.users))
        limit = _index_limit(uses, weights | sizes, dtype)
        drawn = companions.values(value.name, dtype, limit)
        if drawn is None:
            drawn = _draw(rng, dtype, sizes[value.name], uses, limit, variant)
        feeds[value.name] = np.asarray(drawn).astype(dtype)
    return feeds


def vocabularies(model: Path) -> dict[str, int]:
    """The inputs that are tokens, each with the number of rows in the table that it indexes."""
    wiring = wiring_of(model)
    weights = {name: tuple(tensor.dims) for name, tensor in wiring.constants.items()}
    found = {}
    for value in outline(model).graph.input:
        if value.name in weights or "pos" in value.name.lower() or "mask" in value.name.lower():
            continue
        dtype = onnx.helper.tensor_dtype_to_np_dtype(_tensor_type(value).elem_type)
        rows = _index_limit(list(_uses(value.name, wiring.users)), weights, dtype)
        if rows is not None and rows >= _LEAST_VOCABULARY:
            found[value.name] = rows
    return found


def _tensor_type(value: onnx.ValueInfoProto) -> onnx.TypeProto.Tensor:
    kind = value.type.optional_type.elem_type if value.type.HasField("optional_type") else value.type
    if not kind.tensor_type.elem_type:
        raise CannotRun(f"the input {value.name} is not a tensor of a known type")
    return kind.tensor_type


Use = tuple[onnx.NodeProto, int]


def _uses(name: str, users: Mapping[str, list[Use]]) -> Iterator[Use]:
    """The uses of a value, also behind operators that pass its numbers on."""
    pending, seen = [name], {name}
    while pending:
        for node, position in users.get(pending.pop(), ()):
            yield node, position
            if node.op_type in _JOINERS or (node.op_type in _CARRIERS and position == 0):
                pending += set(node.output) - seen
                seen.update(node.output)


def _draw(
    rng: np.random.Generator, dtype: np.dtype, shape: tuple[int, ...], uses: list[Use], limit: int | None, variant: int
) -> np.ndarray:
    roles = {(node.op_type, position) for node, position in uses}
    if dtype.kind == "O":
        return rng.integers(0, 10, shape).astype(str)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5 if math.prod(shape) > 1 else np.full(shape, variant % 2 == 0)
    if limit is not None:
        return rng.integers(0, limit, shape)
    if (sizes := _as_sizes(shape, roles)) is not None:
        return sizes
    if dtype.kind not in "iu":
        return _floats(rng, shape, variant)
    if roles & (_DIVISORS | _COUNTS):
        return rng.integers(1, 8, shape)
    if dtype.itemsize == 1:
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, shape)
    return rng.integers(0, 32, shape)


def _floats(rng: np.random.Generator, shape: tuple[int, ...], variant: int) -> np.ndarray:
    if variant == 0:
        return rng.standard_normal(shape)
    if variant < 4:
        return (1 - rng.random(shape)) * (1, 0.05, 255)[variant - 1]
    phase = sum(steps * rng.uniform(0.02, 0.3) for steps in np.indices(shape, sparse=True))
    return np.asarray(0.5 * np.sin(phase + rng.uniform(0, 6)))


def _as_sizes(shape: tuple[int, ...], roles: set[tuple[str, int]]) -> np.ndarray | None:
    """Values for a small input that gives sizes, counts or scales."""
    if len(shape) <= 1 and math.prod(shape) <= 8:
        if ("Resize", 2) in roles and math.prod(shape) > 3:
            return np.where(np.arange(shape[0]) < 2, 1, 2)
        for group, size in ((_COUNTS, 2), (_SIZES, 8), (_ONES, 1)):
            if roles & group:
                return np.full(shape, size)
    return None


def _index_limit(uses: list[Use], known: Shapes, dtype: np.dtype) -> int | None:
    """What an input's values must stay below; None unless they are indices."""
    limits = [_rows(node, position, known) for node, position in uses if (node.op_type, position) in _INDICES]
    return min(*limits, np.iinfo(dtype).max) if limits and dtype.kind in "iu" else None


def _rows(node: onnx.NodeProto, position: int, known: Shapes) -> int:
    """How many indices are safe. Where the indexed tensor's size is not written down, two nearly always are."""
    table = known.get(node.input[2 + 2 * position if node.op_type == "EmbedLayerNormalization" else 0])
    if not table or node.op_type in ("RotaryEmbedding", "RoiAlign"):
        return 1 if node.op_type == "RoiAlign" else 2
    if node.op_type.endswith("ND"):
        return max(min(table), 1)
    axis = next((a.i for a in node.attribute if a.name == "axis"), int(node.op_type.endswith("Loss")))
    return max(table[axis], 1) if -len(table) <= axis < len(table) else 1
