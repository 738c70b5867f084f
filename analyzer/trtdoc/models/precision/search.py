"""The fewest nodes to keep in FP32: the most suspect until the outputs are right, then without each that can go."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx_ir as ir

from trtdoc.models.precision.execution import MOVERS, Arithmetic, Machine
from trtdoc.models.precision.kernels import LARGEST, is_float
from trtdoc.models.precision.network import PRODUCTS
from trtdoc.models.precision.places import connected
from trtdoc.models.precision.survey import Reading, suspicion
from trtdoc.models.reference import CannotRun
from trtdoc.models.samples import Sample

_CLEARLY_SUSPECT = 0.05
_FEW_TINY = 0.1
_SUMS = ("ReduceMean", "ReduceSum", "ReduceSumSquare")
_BEFORE_ROOT = ("Add", "Div", "Mul", "Max", "Clip", "Cast")
_DELICATE = ("Normalization", "Softmax", "Pow", "Sqrt", "Exp", "CumSum")


@dataclass(frozen=True)
class Goal:
    error: float
    limit: float = LARGEST
    clamps_too: bool = False
    """Also with constants clamped, and not only with their overflowing."""


class Search:
    def __init__(
        self, machine: Machine, samples: Sequence[Sample], readings: dict[ir.Node, Reading], seconds: float
    ) -> None:
        self.machine, self.samples, self.readings = machine, list(samples), readings
        self.deadline = time.monotonic() + seconds
        self.scores = suspicion(readings)
        self.ranked = sorted(readings, key=lambda node: -self.scores[node])
        self.finished = True
        """False once the deadline has cut a search short."""
        spans = (span for one in readings.values() for (source, _), span in one.spans.items() if source == "constant")
        self.clamping_matters = any(span.peak > LARGEST or span.tiny > _FEW_TINY for span in spans)

    def computes(self, nodes: Collection[ir.Node]) -> bool:
        return any(node.op_type not in (*MOVERS, "Cast") for node in nodes)

    def suspects(self, keep: Collection[ir.Node], limit: float) -> list[ir.Node]:
        """What an engine may get wrong although the simulation does not: nodes near a limit, sums and norms."""
        beside = {other for node in keep for other in (*node.predecessors(), *node.successors())}

        def suspect(node: ir.Node) -> bool:
            at_risk = self.scores[node] >= _CLEARLY_SUSPECT or self.readings[node].highest > limit
            delicate = node.op_type.startswith("Reduce") or node.op_type.endswith(_DELICATE)
            return at_risk or delicate or (node in beside and node.op_type not in PRODUCTS)

        return [node for node in self.ranked if node not in keep and suspect(node)]

    def fewest(self, goal: Goal) -> set[ir.Node] | None:
        """None if the goal is missed even with every node in FP32."""
        keep = self._enough(goal)
        if keep is None:
            return None
        groups = connected([node for node in self.readings if node in keep])
        self._drop(sorted(groups, key=lambda group: max(map(self.scores.__getitem__, group))), keep, goal)
        core = self._core(keep)
        # Nodes that do no damage themselves can go in bulk. Products go first, since FP16 gains most there.
        rest = [node for node in reversed(self.ranked) if node in keep and node not in core]
        rest.sort(key=lambda node: node.op_type not in PRODUCTS)
        self._drop([[node] for node in rest if self.readings[node].damage < 1], keep, goal)
        for node in (node for node in rest if self.readings[node].damage >= 1):
            self._drop([[node]], keep, goal)
        whole = keep | self._whole_norms(keep)
        return whole if whole == keep or self.meets(goal, whole) else keep

    def _core(self, keep: set[ir.Node]) -> set[ir.Node]:
        """The nodes of a harmful place that need no trial of their own: its norms, from where they overflow."""
        sums = {node for node in keep if node.op_type in _SUMS and self.readings[node].highest > LARGEST}
        terms = {maker for node in sums for maker in node.predecessors() if maker in keep}
        return sums | self._whole_norms(sums) | {node for node in terms if self.readings[node].highest > LARGEST}

    def _whole_norms(self, nodes: set[ir.Node]) -> set[ir.Node]:
        return {found for node in nodes if node.op_type in _SUMS for found in self._up_to_root(node)}

    def _up_to_root(self, node: ir.Node, steps: int = 3) -> set[ir.Node]:
        """The nodes between a norm's sum of squares and its root. Squares grow too fast for any fixed headroom."""
        found = set()
        for reader in (reader for reader in node.successors() if reader in self.readings):
            if reader.op_type == "Sqrt":
                found.add(reader)
            elif steps and reader.op_type in _BEFORE_ROOT and (rest := self._up_to_root(reader, steps - 1)):
                found |= {reader, *rest}
        return found

    def _enough(self, goal: Goal) -> set[ir.Node] | None:
        count = max(sum(score >= _CLEARLY_SUSPECT for score in self.scores.values()), 2)
        while not self.meets(goal, keep := set(self.ranked[:count])):
            if count >= len(self.ranked):
                return None
            count *= 2
        return keep

    def _drop(self, groups: Sequence[Sequence[ir.Node]], keep: set[ir.Node], goal: Goal) -> None:
        """Takes out of `keep` all of the groups if the goal allows, or else what it allows of each half."""
        if not groups:
            return
        if time.monotonic() > self.deadline:
            self.finished = False
            return
        leaving = {node for group in groups for node in group}
        if self.meets(goal, keep - leaving):
            keep -= leaving
        elif len(groups) > 1:
            self._drop(groups[: len(groups) // 2], keep, goal)
            self._drop(groups[len(groups) // 2 :], keep, goal)

    def meets(self, goal: Goal, keep: Collection[ir.Node]) -> bool:
        half = {node for node in self.machine.network.candidates if node not in keep}
        for clamps in (False, True) if goal.clamps_too else (False,):
            for at, sample in enumerate(self.samples):
                if self.machine.error(sample, Arithmetic(half, goal.limit, clamps), self._stop_at_nan) > goal.error:
                    self.samples.insert(0, self.samples.pop(at))  # the likeliest to fail the next trial too
                    return False
        return True

    def _stop_at_nan(self, node: ir.Node, inputs: list[Any], outputs: list[Any]) -> None:
        """A product spreads a NaN, so the rest of the run can be spared."""
        if node.op_type in PRODUCTS and node in self.readings and not self.readings[node].gives_nan:
            result = outputs[0]
            if is_float(result) and np.isnan(result.max(initial=0)):
                raise CannotRun(f"{node.name} gives NaN")
