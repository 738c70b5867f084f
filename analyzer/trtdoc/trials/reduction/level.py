"""The search among the nodes of one graph, with each If, Loop or function call taken as a whole."""

from collections.abc import Iterable, Sequence

from trtdoc.models.cutting import write_cut
from trtdoc.models.cutting.boundary import Style, cut_of, without_fed_sizes
from trtdoc.models.cutting.sketch import Sketch
from trtdoc.trials.reduction.bisecting import Fails, likely_none, locate, needed_of
from trtdoc.trials.reduction.building import Builds, Part
from trtdoc.trials.reduction.clues import Clues
from trtdoc.trials.reduction.ranking import NodeRanker
from trtdoc.trials.reduction.sameness import Judge

_CONTEXT = 6
"""A stretch of the model is tried with the nodes up to this many steps before it, since a pattern may begin there."""
_FEW = 40
_FAR = 20
"""A failure that needs so many nodes around its own may need only two that are far apart, and a way between them."""
_LONG_WAY = 10
"""On a shorter way, it is not worth the builds to find which of its nodes can be bridged, if not all can."""


class CopyPasses(Exception):
    """A cut of all the nodes does not fail as the model does, so the fault is in something that cuts leave out."""


class _Bridged(Exception):
    """These nodes fail with no others between them."""

    def __init__(self, nodes: list[int]) -> None:
        self.nodes = nodes


class Level:
    """`Builds` keeps the smallest cut that fails, so the steps here only decide what to try."""

    def __init__(self, builds: Builds, source: Part, sketch: Sketch, clues: Clues, judge: Judge) -> None:
        self.builds, self.source, self.sketch, self.clues, self.judge = builds, source, sketch, clues, judge
        self.rank = NodeRanker(sketch, clues)
        self.principals = [index for index in range(len(sketch.nodes)) if index not in sketch.helpers]
        self._answers: dict[str, bool] = {}
        self._bridged = self._tried_bridging = False

    def reduce(self) -> None:
        if len(self.sketch.nodes) < 2:
            return
        start, region = self._start(), self._region()
        if not start:
            start, region = self._located(region)
        core = self._core(start, region)
        if self._fails(core) or self._fails(core, Style.FIXED) or self._fails(core, Style.FED):
            return
        helpers = sorted(self.sketch.with_helpers(core).difference(core))
        self._without_guess(self._fails, core, helpers)

    def try_unread(self) -> None:
        """One node with the inputs and weights that no node reads, which every other cut leaves out."""
        if self.sketch.unread:
            self._fails(self.principals[:1], Style.WITH_UNREAD)

    def _core(self, start: list[int], region: list[int]) -> list[int]:
        """The nodes that the failure needs, but for their helpers."""
        bridges = self.sketch.bridges.keys() - set(start)

        def fails(nodes: Sequence[int]) -> bool:
            if not self._fails_with_helpers(nodes):
                return False
            if start and len(bridges.intersection(nodes)) > _FAR and not self._tried_bridging:
                self._tried_bridging = True
                self._try_bridging(start, [index for index in nodes if index not in bridges])
            return True

        try:
            core = self._without_guess(fails, start, [index for index in region if index not in start])
        except _Bridged as found:
            return self._without_guess(self._fails_bridged, start, [one for one in found.nodes if one not in start])
        return self._without_bridges(core, [index for index in core if index in bridges])

    def _try_bridging(self, start: list[int], ends: list[int]) -> None:
        """First with only those that lead to the start, since bridging leaves many side branches with no reader."""
        upstream = self.sketch.with_helpers(start, range(len(self.sketch.nodes)))
        for nodes in ([index for index in ends if index in upstream], ends):
            if nodes and self._fails_bridged(nodes):
                raise _Bridged(nodes)

    def _without_bridges(self, core: list[int], between: list[int]) -> list[int]:
        ends = [index for index in core if index not in between]
        if ends and len(between) >= _LONG_WAY:
            return needed_of(self._fails_bridged, ends, between, likely_none)
        return ends if ends and len(between) > 1 and self._fails_bridged(ends) else core

    def _fails_bridged(self, nodes: Sequence[int]) -> bool:
        """Once a bridged cut fails, all later ones are bridged."""
        was_bridged, self._bridged = self._bridged, True
        fails = self._fails(self.sketch.with_helpers(nodes))
        self._bridged = was_bridged or fails
        return fails

    def _start(self) -> list[int]:
        """The node that the log names, and if it also names an input of the model, the node that leads from that."""
        sketch, start = self.sketch, self.clues.nodes[:1]
        for name in self.clues.names:
            if start and name in sketch.inputs and name not in sketch.nodes[start[0]].reads:
                above = sketch.with_helpers(start, range(len(sketch.nodes)))
                start += [reader for reader in sketch.readers.get(name, ()) if reader in above][-1:]
        return start

    def _region(self) -> list[int]:
        """The nodes of the ForeignNode that the log names, if they fail by themselves; or else all."""
        fused = [index for index in self.principals if index in (self.clues.fused or ())]
        is_worth_a_build = 0 < 2 * len(fused) < len(self.principals) and not self.clues.nodes
        return fused if is_worth_a_build and self._fails_with_helpers(fused) else self.principals

    def _located(self, region: list[int]) -> tuple[list[int], list[int]]:
        """A node to start from, if one is found, and the fewest nodes around it that are known to fail."""
        failing = [region]

        def fails(nodes: Sequence[int]) -> bool:
            window = sorted(self.sketch.with_those_before(nodes, _CONTEXT).intersection(region))
            if self._fails_with_helpers(window):
                failing.append(window)
            return failing[-1] is window

        found = locate(fails, self.rank([], region))
        if found in failing[-1] and (len(failing[-1]) <= _FEW or fails([found])):
            return [found], failing[-1]
        return [], failing[-1]

    def _without_guess(self, fails: Fails, guess: list[int], rest: list[int]) -> list[int]:
        """What is needed besides the guess, and the guess too unless the failure does without it."""
        needed = needed_of(fails, guess, rest, self.rank)
        found = needed[len(guess) :]
        is_certain = all(self.sketch.nodes[index].is_among(self.clues.names) for index in guess)
        return found if guess and found and not is_certain and fails(found) else needed

    def _fails_with_helpers(self, nodes: Sequence[int]) -> bool:
        """A single node is first tried quite alone, which ends most searches."""
        if len(nodes) == 1 and self._fails(nodes):
            return True
        whole = self.sketch.with_helpers(nodes)
        names_an_input = any(name in self.sketch.inputs for name in self.clues.names)
        return self._fails(whole if names_an_input else without_fed_sizes(self.sketch, whole))

    def _fails(self, nodes: Iterable[int], style: Style = Style.OPEN) -> bool:
        cut = cut_of(self.sketch, nodes, style, self._bridged)
        if (key := repr(cut)) not in self._answers:
            self._answers[key] = self.builds.fails(
                [inner for node in cut.nodes_in(self.sketch) for inner in node.with_inner()],
                cut.profile,
                lambda target: self.builds.context.sandbox.call(write_cut, self.source.model, target, cut),
                self.judge,
            )
            self._doubt_the_copy(len(cut.nodes))
        return self._answers[key]

    def _doubt_the_copy(self, tried: int) -> None:
        """Once nearly all of the model has been tried in vain, see whether all of it fails."""
        every = range(len(self.sketch.nodes))
        if tried >= 0.9 * len(every) and not any(self._answers.values()) and not self._fails(every):
            raise CopyPasses
