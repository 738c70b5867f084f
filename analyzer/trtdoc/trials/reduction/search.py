"""From a failed trial to the smallest part of its model that fails in the same way.

The nodes that the log names are tried first, then those around them. With no name, the model's beginnings are bisected.
A node comes with the constants and size arithmetic that it reads, and those are taken off last. If an If, a Loop or a
function is left, the search goes on inside it.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from trtdoc.errors import TrtdocError
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.models.cutting import read_sketch
from trtdoc.models.cutting.sketch import Sketch
from trtdoc.trials.context import OutOfTime, TrialContext
from trtdoc.trials.reduction.building import Builds, OutOfBuilds, Part, Tried, tried_of
from trtdoc.trials.reduction.clues import Clues, Names, clues_in
from trtdoc.trials.reduction.inside import open_a_body, thin_bodies
from trtdoc.trials.reduction.level import CopyPasses, Level
from trtdoc.trials.reduction.sameness import Judge, alike, same_as
from trtdoc.trials.trial import Trial

DEFAULT_BUILDS = 40
FEW = 20
"""More nodes than this say where the fault is not, and are no culprits."""

Stop = Literal["builds", "time", "interrupted", "copy-passes"]
"""Why a search ended early. With `copy-passes`, not even a copy of all the nodes fails, so no node is at fault."""


@dataclass
class Reduction:
    trial: Trial
    """Of the smallest model that fails: the given trial, if none is smaller."""
    nodes: list[str] = field(default_factory=list)
    """With those in subgraphs, by their names in the given model."""
    operators: list[str] = field(default_factory=list)
    """One for each of the nodes."""
    culprits: list[str] = field(default_factory=list)
    """Of those, the ones that the log names, or else all that do not just make constants and sizes."""
    any_part: bool = False
    """Nothing points at these nodes: the log gives no hint of them, and every cut has failed."""
    whole: int = 0
    """How many nodes the given model has."""
    tried: list[Tried] = field(default_factory=list)
    stopped: Stop | None = None

    @property
    def shrunk(self) -> bool:
        return len(self.nodes) < self.whole

    @property
    def builds(self) -> int:
        """A parse counts as one."""
        return len(self.tried)


def reduce(
    failed: Trial,
    kb: KnowledgeBase,
    context: TrialContext,
    folder: Path,
    *,
    judge: Judge | None = None,
    nodes: Sequence[str] = (),
    max_builds: int = DEFAULT_BUILDS,
    told: Callable[[Tried], None] | None = None,
) -> Reduction:
    """The cuts and their logs go to `folder`. At a limit, or on Ctrl-C, the result is the best so far.

    A `judge` of the caller's own gets every cut fully built, with its engine. `nodes` are where to start, in place of
    what the log names. Raises TrtdocError if the model cannot be read.
    """
    search = _Search(Builds(Part(failed, []), kb, context, folder, max_builds, told), judge, nodes)
    stopped: Stop | None = None
    try:
        search.run()
    except OutOfBuilds:
        stopped = "builds"
    except OutOfTime:
        stopped = "time"
    except KeyboardInterrupt:
        stopped = "interrupted"
    except CopyPasses:
        stopped = "copy-passes" if search.builds.best is search.builds.whole else None
    builds = search.builds
    names, operators = [one.name for one in builds.best.nodes], [one.op for one in builds.best.nodes]
    whole = len(builds.whole.nodes)
    culprits = search.culprits()
    return Reduction(builds.best.trial, names, operators, culprits, search.any_part(), whole, builds.tried, stopped)


class _Search:
    def __init__(self, builds: Builds, judge: Judge | None, starts: Sequence[str]) -> None:
        self.builds, self.own_judge, self.starts = builds, judge, starts
        self.failed = builds.whole.trial
        self.named: set[str] = set()
        self.helpers: set[str] = set()
        self.hinted_operators: set[str] = set()
        self.in_no_node = False

    def run(self) -> None:
        builds = self.builds
        sketch = self._sketch(builds.whole)
        builds.best = builds.whole = Part(self.failed, sketch.with_inner())
        names = Names(sketch)
        clues = self._clues(names)
        judge = self.own_judge or self._judge(names, clues)
        self.named, self.hinted_operators = self._named_nodes(names), clues.operators
        builds.parse_only = self.own_judge is None and self._fails_in_parser(judge)
        while True:
            self.helpers |= {sketch.nodes[index].key for index in sketch.helpers}
            source = builds.best
            self._reduce(Level(builds, source, sketch, clues, judge))
            if not any(node.bodies for node in builds.best.nodes):
                return
            sketch = sketch if builds.best is source else self._sketch(builds.best)
            if not open_a_body(builds, sketch, self.named, judge):
                thin_bodies(builds, sketch, self.named, judge)
                return
            sketch = self._sketch(builds.best)
            names = Names(sketch)
            clues, self.named = self._clues(names), self.named | self._named_nodes(names)

    def _reduce(self, level: Level) -> None:
        try:
            level.reduce()
        except CopyPasses:
            self.in_no_node = self.builds.best is self.builds.whole
            level.try_unread()
            raise

    def _sketch(self, part: Part) -> Sketch:
        context, settings = self.builds.context, part.trial.plan.settings
        if settings.model is None:
            raise TrtdocError("this build has no ONNX model to shrink")
        context.phase("reading the model")
        self.builds.in_use.add(part.model)
        return context.sandbox.call(read_sketch, part.model, settings.profile, settings.fills_open_sizes)

    def _clues(self, names: Names) -> Clues:
        clues = clues_in(self.builds.best.trial.errors, names)
        given = [names.index[name] for name in map(names.own, self.starts) if name]
        return clues._replace(nodes=given, names=[], fused=None) if self.starts else clues

    def _named_nodes(self, names: Names) -> set[str]:
        """The names of nodes in the root error. A tensor there may as well be its reader's fault as its maker's."""
        roots = self.builds.best.trial.findings[:1]
        return set(self.starts or [name for root in roots for name in names.in_fields(root) or names.of(root)[:1]])

    def _judge(self, names: Names, clues: Clues) -> Judge:
        """A cut can provoke the same message at another node, as its sizes and inputs are not quite the model's."""
        failed, wanted = self.failed, [{name} for name in clues.names]
        holder = next((node for node in names.sketch.with_inner() if node.bodies and node.is_among(clues.names)), None)
        if holder:  # the parser names an If, Loop or function for what it refuses inside one
            root = failed.findings[0]
            failed = replace(failed, findings=[replace(root, cause=None, fields=root.fields | {"op": None})])
            wanted = [{name for node in holder.with_inner() for name in (node.name, node.key)}]
        same = same_as(failed)

        def judge(trial: Trial) -> bool:
            like_root = [one for root in failed.findings[:1] for one in trial.findings if alike(root, one)]
            named = {name for one in like_root for name in names.of(one)}
            return same(trial) and all(named & choices for choices in wanted)

        return judge

    def _fails_in_parser(self, judge: Judge) -> bool:
        """A crash or a hang does not say where it happened, so the whole model is parsed to find out."""
        builds, built, plan = self.builds, self.failed.built, self.failed.plan
        died = built.exit.code is None or built.exit.code < 0
        if not (built.parsed and died) or plan.builder.brings_own_tensorrt or builds.limit < 2:
            return not built.parsed
        builds.parse_only, start = True, time.monotonic()
        builds.folder.mkdir(parents=True, exist_ok=True)
        trial = builds.trial_of(plan, builds.folder / "cut-0.log")
        builds.record(tried_of(trial, None, judge(trial), time.monotonic() - start))
        return judge(trial)

    def culprits(self) -> list[str]:
        nodes = [] if self.in_no_node else self.builds.best.nodes
        named = [node.name for node in nodes if node.is_among(self.named)]
        return named or [node.name for node in nodes if node.key not in self.helpers]

    def any_part(self) -> bool:
        nodes = self.builds.best.nodes
        is_hinted = any(node.is_among(self.named) or node.op in self.hinted_operators for node in nodes)
        return not is_hinted and all(one.outcome == "same" for one in self.builds.tried)
