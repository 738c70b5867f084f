"""What the search learns from a small part of the model that still fails: the nodes at fault, and what mends them."""

import time
from collections.abc import Iterator
from dataclasses import replace

from trtdoc.confirm.attempts import Attempts
from trtdoc.confirm.candidates import Candidate, Candidates
from trtdoc.confirm.planner import Planner
from trtdoc.errors import TrtdocError
from trtdoc.models.cutting import read_sketch
from trtdoc.models.local.check import nodes_among
from trtdoc.models.node_values import nodes_of
from trtdoc.models.rewrites import rewrites_for
from trtdoc.trials.context import OutOfTime
from trtdoc.trials.plan import Plan, Step
from trtdoc.trials.reduction.building import Tried, plan_without_nodes
from trtdoc.trials.reduction.clues import Names
from trtdoc.trials.reduction.sameness import same_as
from trtdoc.trials.reduction.search import FEW, Reduction, reduce
from trtdoc.trials.trial import Trial, build, examine

_FOR_RESTATING = 4
"""The attempts that shrinking leaves for the rewrites of the small model, and for the whole one."""
_OUTCOMES = {"same": "fails in the same way", "passed": "passes"}


class Shrinking:
    """Every build of a part is an attempt, and counts against the run's limits."""

    def __init__(self, attempts: Attempts, planner: Planner) -> None:
        self.attempts, self.context, self.planner = attempts, attempts.context, planner
        self.notes: list[str] = []
        self._parts: dict[str, Reduction | None] = {}
        """By the key of a failed plan; None where shrinking can show nothing."""

    def restatements(self, failure: Trial, spared: int) -> Iterator[Candidate]:
        """The rewrites with which the small model builds, aimed at its nodes. `spared` attempts are left alone."""
        if failure.plan.key in self._parts or self._named(failure):
            return
        part = self._shrunk(failure, self.attempts.left - spared - _FOR_RESTATING)
        if part is None or len(part.culprits) > FEW:
            return
        tried = {part.trial.plan.key}
        for step in self._aimed_rewrites(failure, part):
            if self.attempts.left <= spared + 1:
                return
            small = self._restated(step, part.trial.plan)
            if small is None or small.key in tried:
                continue
            tried.add(small.key)
            whole = self.planner.draft([step], failure.plan)
            is_new = whole is not None and self.attempts.earlier(whole) is None
            if is_new and (not part.shrunk or self._build_part(small, failure, len(part.nodes)).built.ok):
                yield [step]

    def culprits(self, failure: Trial) -> list[str]:
        """By their names in the original model. Whatever attempts are left may go into finding them."""
        nodes = self._named(failure)
        if not nodes and (part := self._shrunk(failure, self.attempts.left)):
            if len(part.culprits) <= FEW and (part.shrunk or not part.stopped):
                nodes = part.culprits
            if part.shrunk and (part.stopped or not nodes):
                early = " Then the attempts ran out, so fewer may be at fault." * bool(part.stopped)
                self.notes.append(f"The failure was narrowed down to {len(part.nodes)} of {part.whole} nodes.{early}")
        original, *copies = failure.plan.models
        return self.context.once(nodes_among, original, nodes, copies) if nodes else []

    def is_futile(self, failure: Trial) -> bool:
        """Whether it was seen that no node is at fault."""
        return failure.plan.key in self._parts and self._parts[failure.plan.key] is None

    def _named(self, failure: Trial) -> list[str]:
        settings = failure.plan.settings
        if not failure.findings or not failure.plan.models[-1].is_file():
            return []
        try:
            sketch = self.context.once(
                read_sketch, failure.plan.models[-1], settings.profile, settings.fills_open_sizes
            )
        except TrtdocError:
            return []
        names = Names(sketch)
        nodes = sketch.with_inner()
        mentioned = {name for finding in failure.findings for name in names.of(finding)}
        fields = {name for finding in failure.findings for name in names.in_fields(finding)}
        by_name = [node.name for node in nodes if node.is_among(mentioned)]
        return by_name or [node.name for node in nodes if fields.intersection(node.writes)]

    def _shrunk(self, failure: Trial, builds: int) -> Reduction | None:
        """The smallest failing part so far. A search that ran out of builds goes on from there."""
        key = failure.plan.key
        earlier = self._parts.get(key)
        if builds < 2 or (key in self._parts and not (earlier and earlier.stopped == "builds")):
            return earlier
        self._parts[key], until = earlier, self.attempts.left - builds
        try:
            if earlier or self._depends_on_nodes(failure):
                found = self._reduce(earlier.trial if earlier else failure, failure, self.attempts.left - until)
                whole = earlier.whole if earlier else found.whole
                if found.stopped != "copy-passes":
                    self._parts[key] = replace(found, whole=whole)
        except TrtdocError:
            pass  # the model cannot be read, which its own failure will have said
        return self._parts[key]

    def _depends_on_nodes(self, failure: Trial) -> bool:
        """A broken install fails on any node, so a model that computes nothing is built first."""
        plan, candidates = failure.plan, Candidates(failure, self.planner.applier)
        if not candidates.worth_shrinking() or plan.builder.unlike_model(plan.settings):
            return False
        if not self.context.once(nodes_of, plan.models[-1]):
            return False
        bare = plan_without_nodes(plan, self.context.work / f"empty-{len(self.attempts.made)}.onnx", self.context)
        return not same_as(failure)(self._build_part(bare, failure, 0))

    def _reduce(self, start: Trial, failure: Trial, builds: int) -> Reduction:
        attempts = self.attempts
        folder = self.context.work / f"parts-{len(attempts.made)}"

        def told(tried: Tried) -> None:
            for log in folder.glob("*.log"):
                log.replace(attempts.next_log)
            result = _OUTCOMES.get(tried.outcome, tried.result)
            attempts.add_part(_steps(failure, tried.nodes), result, tried.seconds)

        self.context.attempt = len(attempts.made)
        found = reduce(start, attempts.kb, self.context, folder, max_builds=builds, told=told)
        if found.stopped == "interrupted":
            raise KeyboardInterrupt
        if found.stopped == "time":
            raise OutOfTime
        return found

    def _aimed_rewrites(self, failure: Trial, part: Reduction) -> Iterator[Step]:
        """Those with a rule for one of the operators come first, aimed at that one alone."""
        nodes = {name: op for name, op in zip(part.nodes, part.operators, strict=True) if name in part.culprits}
        ops, candidates = sorted(set(nodes.values())), Candidates(failure, self.planner.applier)
        for op in ops:
            steps = candidates.rewrites_at({"ops": [op], "nodes": [name for name in nodes if nodes[name] == op]})
            yield from (step for step in steps if step.action["rewrite"] in rewrites_for(op))
        yield from candidates.rewrites_at({"ops": ops, "nodes": list(nodes)})

    def _restated(self, step: Step, small: Plan) -> Plan | None:
        """A rewrite that cannot be done to a part is no remedy that was set aside, so the planner is not told."""
        try:
            return self.planner.applier.apply(step, small)
        except TrtdocError:
            return None

    def _build_part(self, plan: Plan, failure: Trial, nodes: int) -> Trial:
        """Built and diagnosed. Only the whole model's build is proved."""
        attempts, start = self.attempts, time.monotonic()
        self.context.attempt = len(attempts.made)
        trial = examine(plan, build(plan, attempts.next_log, self.context), attempts.kb, self.context)
        attempts.add_part([*_steps(failure, nodes), *plan.steps], trial.result, time.monotonic() - start)
        return trial


def _steps(failure: Trial, nodes: int | None) -> list[Step]:
    special = {None: "Only parse the model", 0: "Take a model that computes nothing", 1: "Cut out 1 node"}
    return [*failure.plan.steps, Step("shrink", special.get(nodes, f"Cut out {nodes} nodes"))]
