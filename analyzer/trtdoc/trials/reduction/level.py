"""The search among the nodes of one graph, with each If, Loop or function call taken as a whole."""

from collections.abc import Iterable, Sequence

from trtdoc.models.cutting import write_cut
from trtdoc.models.cutting.boundary import Style, cut_of, without_fed_sizes
from trtdoc.models.cutting.sketch import Sketch
from trtdoc.trials.reduction.bisecting import Fails, locate, needed_of
from trtdoc.trials.reduction.building import Builds, Part
from trtdoc.trials.reduction.clues import Clues
from trtdoc.trials.reduction.ranking import NodeRanker
from trtdoc.trials.reduction.sameness import Judge

_CONTEXT = 6
"""A stretch of the model is tried with the nodes up to this many steps before it, since a pattern may begin there."""
_FEW = 40


class CopyPasses(Exception):
    """A cut of all the nodes does not fail as the model does, so the fault is in something that cuts leave out."""


class Level:
    """`Builds` keeps the smallest cut that fails, so the steps here only decide what to try."""

    def __init__(self, builds: Builds, source: Part, sketch: Sketch, clues: Clues, judge: Judge) -> None:
        self.builds, self.source, self.sketch, self.clues, self.judge = builds, source, sketch, clues, judge
        self.rank = NodeRanker(sketch, clues)
        self.principals = [index for index in range(len(sketch.nodes)) if index not in sketch.helpers]
        self._answers: dict[str, bool] = {}

    def reduce(self) -> None:
        if len(self.sketch.nodes) < 2:
            return
        start, region = self._start(), self._region()
        if not start:
            start, region = self._located(region)
        core = self._without_guess(self._fails_with_helpers, start, [index for index in region if index not in start])
        if self._fails(core) or self._fails(core, Style.FIXED) or self._fails(core, Style.FED):
            return
        helpers = sorted(self.sketch.with_helpers(core).difference(core))
        self._without_guess(self._fails, core, helpers)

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
        is_certain = self.clues.names and set(guess) <= set(self._start())
        return found if guess and found and not is_certain and fails(found) else needed

    def _fails_with_helpers(self, nodes: Sequence[int]) -> bool:
        """A single node is first tried quite alone, which ends most searches."""
        if len(nodes) == 1 and self._fails(nodes):
            return True
        whole = self.sketch.with_helpers(nodes)
        names_an_input = any(name in self.sketch.inputs for name in self.clues.names)
        return self._fails(whole if names_an_input else without_fed_sizes(self.sketch, whole))

    def _fails(self, nodes: Iterable[int], style: Style = Style.OPEN) -> bool:
        cut = cut_of(self.sketch, nodes, style)
        if (key := repr(cut)) not in self._answers:
            self._answers[key] = self.builds.fails(
                self.sketch.with_inner(cut.nodes),
                cut.profile,
                lambda target: self.builds.context.sandbox.call(write_cut, self.source.model, target, cut),
                self.judge,
            )
            self._doubt_the_copy(len(cut.nodes))
        return self._answers[key]

    def _doubt_the_copy(self, tried: int) -> None:
        """Once nearly all of the model has been tried in vain, see whether all of it fails."""
        every = range(len(self.sketch.nodes))
        if len(every) > tried >= 0.9 * len(every) and not any(self._answers.values()) and not self._fails(every):
            raise CopyPasses
