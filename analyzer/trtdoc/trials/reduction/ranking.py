"""Which nodes a failure is likely to need. A wrong guess costs builds, and never the result."""

import heapq
import math
from collections import Counter
from collections.abc import Collection

from trtdoc.models.cutting.sketch import Sketch
from trtdoc.trials.reduction.bisecting import Ranking
from trtdoc.trials.reduction.clues import Clues

_REPEAT, _SUSPECTED = 0.05, 100
"""The odds of a node like an earlier one, and of an operator that the log hints at, against 1."""
_DOWNSTREAM, _CONSTANT = 1.6, 4
"""How far a reader and a constant count as, where a producer counts as 1."""
_FALL = 1.6
"""The odds fall with this power of the distance, so that each test takes in about three times as much as the last."""


class NodeRanker:
    def __init__(self, sketch: Sketch, clues: Clues) -> None:
        self.sketch, self.clues = sketch, clues

    def __call__(self, needed: list[int], rest: list[int]) -> Ranking:
        return self._around(needed, rest) if needed else self._from_the_start(sorted(rest))

    def _from_the_start(self, nodes: list[int]) -> Ranking:
        """In the file's order, so that each test is a model's own beginning. Layers repeat, and so do their faults."""
        kinds = [self._kind(index) for index in nodes]
        variety = Counter(op for op, *_ in set(kinds))
        odds, seen = [0.0], set()
        for index, kind in zip(nodes, kinds, strict=True):
            node = self.sketch.nodes[index]
            weight = (_REPEAT if kind in seen else 1) / math.sqrt(variety[node.op])
            odds.append(weight * self._suspicion(index))
            seen.add(kind)
        return Ranking(nodes, odds)

    def _suspicion(self, index: int) -> float:
        """A pattern may end with the reader of the node that it is about."""
        if self._is_hinted(index):
            return _SUSPECTED
        return _SUSPECTED / 3 if any(map(self._is_hinted, self.sketch.before(index))) else 1

    def _is_hinted(self, index: int) -> bool:
        inside = self.sketch.nodes[index].with_inner()
        return index in self.clues.nodes or any(node.op in self.clues.operators for node in inside)

    def _kind(self, index: int) -> tuple[object, ...]:
        sketch, node = self.sketch, self.sketch.nodes[index]
        values = [sketch.values.get(name) for name in node.reads]
        makers = [sketch.nodes[other].op for other in sketch.before(index)]
        return node.op, node.attributes, *makers, *(value and (value.kind, value.shapes) for value in values)

    def _around(self, needed: list[int], rest: list[int]) -> Ranking:
        """The nodes that join the needed ones, which are likely needed too, and then the others by their distance."""
        left = set(rest)
        present = self.sketch.with_helpers([*needed, *rest])
        joining = sorted(self._joining(needed, present) & left, key=lambda index: abs(index - needed[0]))
        distance = self._distances([*needed, *joining], present)
        others = sorted(left.difference(joining), key=lambda index: (distance.get(index, math.inf), -index))
        odds = [(1 + abs(count - len(joining))) ** -_FALL for count in range(len(rest) + 1)]
        odds[len(joining)] *= 1.5
        return Ranking([*joining, *others], odds, len(joining))

    def _distances(self, starts: list[int], present: Collection[int]) -> dict[int, float]:
        found: dict[int, float] = {}
        queue = [(0.0, index) for index in sorted(starts)]
        while queue:
            distance, index = heapq.heappop(queue)
            if index in found or index not in present:
                continue
            found[index] = distance
            for other in self.sketch.before(index):
                heapq.heappush(queue, (distance + (_CONSTANT if self.sketch.roles[other] == "constant" else 1), other))
            for other in self.sketch.after(index):
                heapq.heappush(queue, (distance + _DOWNSTREAM, other))
        return found

    def _joining(self, needed: list[int], present: Collection[int]) -> set[int]:
        """For each needed node, the shortest way down to the next one that depends on it."""
        found = set()
        for start in needed:
            came_from, queue = {start: start}, [start]
            for index in queue:
                if index != start and index in needed:
                    while (index := came_from[index]) != start:
                        found.add(index)
                    break
                later = [other for other in self.sketch.after(index) if other in present and other not in came_from]
                came_from |= dict.fromkeys(later, index)
                queue += later
        return found
