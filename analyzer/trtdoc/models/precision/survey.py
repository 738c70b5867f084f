"""One pass in FP32 that notes each node's ranges, and what FP16 would do to that node alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import onnx_ir as ir

from trtdoc.models.precision import sums
from trtdoc.models.precision.eligibility import narrowed_inputs
from trtdoc.models.precision.execution import MOVERS, Arithmetic, Machine
from trtdoc.models.precision.kernels import LEAST_NORMAL, is_float
from trtdoc.models.precision.network import PRODUCTS
from trtdoc.models.precision.results import Source
from trtdoc.models.reference import CannotRun
from trtdoc.models.samples import Sample

_MASKED = 0.01
"""The damage of a very negative number that becomes -inf. That is what masks are for, and mostly does no harm."""
_FADING = dict.fromkeys(MOVERS, 0.95) | dict.fromkeys(PRODUCTS, 0.04)
"""The part of a reader's suspicion that falls on a node, if not half. Products are the last to be kept on suspicion."""
_PIECE = 1 << 18


class Span(NamedTuple):
    """The finite numbers of some tensors."""

    low: float
    high: float
    tiny: float
    """The share of those other than zero that are too small for FP16 to hold in full."""

    @property
    def peak(self) -> float:
        return max(-self.low, self.high)


@dataclass
class Reading:
    spans: dict[tuple[Source, int], Span] = field(default_factory=dict)
    """Of the node's results and inner sum, and of the constants and model inputs that it reads, by position."""
    damage: float = 0
    """The relative L2 error, at most 1, of this node in FP16 on exact inputs."""
    gives_nan: bool = False
    """Even in FP32."""

    @property
    def highest(self) -> float:
        """Of the numbers that depend on the inputs."""
        return max((span.high for (source, _), span in self.spans.items() if source != "constant"), default=0)


def survey(machine: Machine, samples: Sequence[Sample], limit: float) -> dict[ir.Node, Reading]:
    """A reading for each candidate that ran, in the model's order. Numbers beyond `limit` count as overflowing."""
    readings: dict[ir.Node, Reading] = {}
    candidates, alone = set(machine.network.candidates), Arithmetic(limit=limit)

    def watch(node: ir.Node, inputs: list[Any], outputs: list[Any]) -> None:
        if node not in candidates:
            return
        reading = readings.setdefault(node, Reading())
        for key, array in _numbers(node, inputs, outputs):
            if key[0] != "constant" or key not in reading.spans:
                reading.spans[key] = _joined(_span(array), reading.spans.get(key))
        reading.gives_nan |= any(is_float(item) and bool(np.isnan(item).any()) for item in outputs)
        try:
            pairs = zip(outputs, machine.in_fp16(node, inputs, alone), strict=True)
            reading.damage = max([reading.damage, *(_damage(*pair) for pair in pairs)])
        except CannotRun:
            reading.damage = 1

    for sample in samples:
        machine.run(sample.feeds, watch=watch)
    return {node: readings[node] for node in machine.network.candidates if node in readings}


def suspicion(readings: dict[ir.Node, Reading]) -> dict[ir.Node, float]:
    """A node's damage, or a part of its readers': a node that needs exact inputs needs their makers in FP32 too."""
    scores = {node: reading.damage for node, reading in readings.items()}
    for node in reversed(readings):
        passed_on = readings[node].damage if node.op_type in PRODUCTS else scores[node]
        for value in node.inputs:
            if value is not None and (maker := value.producer()) in scores:
                scores[maker] = max(scores[maker], _FADING.get(maker.op_type, 0.5) * passed_on)
    return scores


def _numbers(node: ir.Node, inputs: list[Any], outputs: list[Any]) -> Iterator[tuple[tuple[Source, int], np.ndarray]]:
    for position, (value, item) in enumerate(zip(narrowed_inputs(node), inputs, strict=True)):
        if value is not None and value.producer() is None and is_float(item) and node.op_type not in MOVERS:
            yield ("input" if value.const_value is None else "constant", position), item
    for position, item in enumerate(outputs):
        if is_float(item):
            yield ("result", position), item
    if (total := sums.inner_sum(node, inputs, outputs[0])) is not None:
        yield ("sum", 0), np.asarray(total)


def _pieces(array: np.ndarray) -> Iterator[np.ndarray]:
    """So that no temporary array is as large as a tensor."""
    flat = array.reshape(-1)
    return (flat[start : start + _PIECE] for start in range(0, flat.size, _PIECE))


def _span(array: np.ndarray) -> Span:
    low, high, small, zeros = np.inf, -np.inf, 0, 0
    for piece in _pieces(array):
        finite = piece if np.isfinite(piece).all() else piece[np.isfinite(piece)]
        low, high = min(low, finite.min(initial=np.inf)), max(high, finite.max(initial=-np.inf))
        small += int(np.count_nonzero(np.abs(piece) < LEAST_NORMAL))
        zeros += int(np.count_nonzero(piece == 0))
    return Span(float(low), float(high), (small - zeros) / max(array.size - zeros, 1)) if low <= high else Span(0, 0, 0)


def _joined(one: Span, other: Span | None) -> Span:
    return Span(min(one.low, other.low), max(one.high, other.high), max(one.tiny, other.tiny)) if other else one


def _damage(exact: Any, rounded: Any) -> float:
    if not isinstance(exact, np.ndarray) or exact.size == 0:
        return 0
    if exact.shape != rounded.shape:
        return 1
    if not is_float(exact):
        return float(np.mean(exact != rounded) ** 0.5)
    least = error = size = 0.0
    for want, got in zip(_pieces(exact), _pieces(rounded), strict=True):
        if not (np.isfinite(got).all() and np.isfinite(want).all()):
            masked = np.isfinite(want) & (want < 0) & np.isneginf(got)
            compared = np.isfinite(want) & ~masked
            want, got, least = want[compared], got[compared], _MASKED if masked.any() else least
        wide = want.astype(np.float64)
        error, size = error + float(np.square(wide - got).sum()), size + float(np.square(wide).sum())
    return max(least, (error / (size or 1)) ** 0.5) if error <= (size or 1) else 1
