"""`shrink`: reproduce a failure, search for the smallest model that has it, and leave the model and its report."""

import json
import os
import re
import shutil
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from trtdoc.errors import TrtdocError
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.models.cutting import write_copy
from trtdoc.running.builders.program import ProgramBuilder
from trtdoc.running.disk import full_disk
from trtdoc.running.runtime import Runtime
from trtdoc.shrink.bundle.writing import write_bundle
from trtdoc.shrink.request import Request
from trtdoc.shrink.result import Failure, Shrunk
from trtdoc.shrink.unchanged import LOG, NotReproduced, Unchanged
from trtdoc.trials.context import OutOfTime, TrialContext
from trtdoc.trials.folder import WORK, restate_paths, unused_folder
from trtdoc.trials.naming.request import CannotBuild, unchanged_plan
from trtdoc.trials.naming.unchanged import gpu_of, tensorrt_of
from trtdoc.trials.plan import Plan
from trtdoc.trials.reduction.building import MODEL_NAME, Tried, plan_without_nodes, tried_of
from trtdoc.trials.reduction.sameness import same_as
from trtdoc.trials.reduction.search import FEW, Reduction, reduce
from trtdoc.trials.trial import Trial, run_trial

_OURS = re.compile(rf"minimal\..*|(original|program)\.log|build\.(py|sh)|report\.(json|zip)|python|{WORK}")
_STOPS = {
    "builds": "The search reached its limit of builds. Give it more with --max-builds.",
    "time": "The search reached its time limit. Give it more with --max-time.",
    "interrupted": "Interrupted.",
    "copy-passes": "A copy of all the model's nodes does not fail in this way, so the fault is not in a node. It may "
    "be in the file, or in an option of the build.",
}
_UNREAD = "The fault is in an input or weight that no node reads, and not in this node."
_ANY_PART = (
    "Every part that was tried fails, and the log names no node. The fault may be in the build's settings or the "
    "machine, and not in these nodes."
)


def shrink(request: Request, kb: KnowledgeBase) -> Shrunk:
    """Ctrl-C ends the children and returns the best so far."""
    result = Shrunk()
    try:
        plan = None if request.is_program else unchanged_plan(request, kb.rows, result.notes.append, request.agree)
        _Run(request, kb, result).run(plan)
    except CannotBuild as error:
        result.verdict, result.reason = "cannot-run", str(error)
    except OSError as error:
        if not full_disk(error):
            raise
        result.verdict = "cannot-run"
        result.reason = f"the disk is full: make room in {request.out}, or give another --out"
    return result


class _Run:
    def __init__(self, request: Request, kb: KnowledgeBase, result: Shrunk) -> None:
        self.request, self.kb, self.result = request, kb, result
        self.out = unused_folder(request.out, _OURS)
        self.context = TrialContext(
            kb.rows, self.out / WORK, timeout=request.timeout, progress=request.progress, max_time=request.max_time
        )

    def run(self, start: tuple[Plan, tuple[Runtime, ...]] | None) -> None:
        result, context = self.result, self.context
        plan, context.runtimes = start or (None, ())
        try:
            with context:
                unchanged = Unchanged(self.kb, context, self.out, result.notes.append, self._built_unchanged)
                self._shrink(unchanged.failure(self.request, plan))
        except NotReproduced as error:
            result.verdict, result.reason = "not-reproduced", str(error)
        except KeyboardInterrupt:
            result.stopped = "interrupted"
        except OutOfTime:
            result.stopped = "time"
        finally:
            with suppress(FileNotFoundError):
                restate_paths(self.out / LOG, {})
            shutil.rmtree(context.work, ignore_errors=True)
        if result.stopped and result.model:
            result.notes.insert(0, f"{_STOPS[result.stopped]} This is the smallest model so far.")
        elif result.stopped:
            result.reason = _STOPS[result.stopped]
        result.seconds = {"total": time.monotonic() - context.started, "builds": context.build_seconds}
        result.seconds = {name: round(seconds, 3) for name, seconds in result.seconds.items()}
        result.report = str(self.out / "report.json")
        Path(result.report).write_text(json.dumps(result.to_dict(), indent=2) + "\n", encoding="utf-8")

    def _built_unchanged(self, trial: Trial, seconds: float) -> None:
        result = self.result
        is_own_file = self.context.work not in trial.plan.models[-1].parents  # a program may make its model as it runs
        result.original, result.log = trial.plan.settings.model if is_own_file else None, str(trial.built.log)
        result.tensorrt, result.gpu = tensorrt_of(trial), gpu_of(trial)
        self._told(tried_of(trial, None, not trial.built.ok, seconds))

    def _told(self, tried: Tried) -> None:
        result = self.result
        result.tried.append(tried)
        result.builds = self.context.attempt = len(result.tried)
        if self.request.told:
            self.request.told(result.builds - 1, tried)

    def _shrink(self, failed: Trial) -> None:
        result, context = self.result, self.context
        root = next(iter(failed.findings), None)
        title = root.title if root and root.id else failed.result.removeprefix("failed: ")
        result.failure = Failure(root.id if root else None, title, root.message if root else None)
        left = self.request.max_builds - result.builds
        try:
            found = reduce(failed, self.kb, context, context.work / "cuts", max_builds=left, told=self._told)
        except TrtdocError as error:
            raise CannotBuild(f"the build {failed.result}, and its model cannot be cut: {error}") from None
        if found.stopped == "copy-passes" and found.whole <= FEW:  # it is small enough to report as it is
            found.stopped = None
        result.stopped, result.original_nodes = found.stopped, found.whole or None
        if found.stopped and not found.shrunk:
            return
        parts = [one for one in found.tried if one.nodes and one.nodes < found.whole]
        if not found.shrunk and found.whole > FEW and parts and all(one.outcome != "passed" for one in parts):
            result.reason = f"Every part of the model ended otherwise. The last {parts[-1].result}."
            return
        context.max_time = None  # the limit is the search's, and its result is still to be kept
        small = self._keep(found)
        if not found.shrunk:
            result.notes.append("No smaller part of the model fails in this way.")
        result.culprits = self._culprits(found, failed)
        if self.request.bundle and found.stopped != "interrupted":
            self._bundle(small, failed)

    def _culprits(self, found: Reduction, failed: Trial) -> list[str]:
        """None, unless they were shown to be at fault."""
        if len(found.culprits) > (1 if found.stopped else FEW) or (found.stopped and found.any_part):
            return []
        if not found.culprits:
            self.result.notes.append(_UNREAD if found.shrunk else _STOPS["copy-passes"])
        elif found.any_part and not self._needs_a_node(failed):
            self.result.notes.append(_ANY_PART)
            return []
        return found.culprits

    def _needs_a_node(self, failed: Trial) -> bool:
        """Whether a model with the same inputs that computes nothing is seen to end otherwise."""
        plan, context, start = failed.plan, self.context, time.monotonic()
        if self.result.builds >= self.request.max_builds or isinstance(plan.builder, ProgramBuilder):
            return False
        try:
            bare = plan_without_nodes(plan, context.work / "empty.onnx", context)
        except TrtdocError:
            return False
        trial = run_trial(bare, context.work / "empty.log", self.kb, context)
        is_same = same_as(failed)(trial)
        self._told(tried_of(trial, 0, is_same, time.monotonic() - start))
        return not is_same

    def _keep(self, found: Reduction) -> Trial:
        """Moves the small model and its log out of the work folder, and returns its trial as it is there."""
        result, plan = self.result, found.trial.plan
        source, target, log = plan.models[-1], self.out / MODEL_NAME, self.out / "minimal.log"
        if found.shrunk:
            for path in list(source.parent.iterdir()):
                path.rename(target.with_name(path.name))
        else:
            self.context.sandbox.call(write_copy, source, target)
        shutil.copyfile(found.trial.built.log, log)
        restate_paths(log, {os.path.abspath(source): os.path.abspath(target), str(source): str(target)})
        facts = self.context.facts(plan)
        settings = plan.builder.restated(plan.settings, replace(plan.settings, model=str(target)), facts)
        result.verdict, result.model, result.log, result.profile = "shrunk", str(target), str(log), settings.profile
        result.nodes, result.operators = found.nodes, found.operators
        if not isinstance(plan.builder, ProgramBuilder):
            script = plan.builder.script(settings, plan.runtime, facts)
            (self.out / script.name).write_text(script.text, encoding="utf-8")
            result.command = settings.argv or [script.python or "python", str(self.out / script.name)]
        return replace(found.trial, plan=replace(plan, settings=settings), built=found.trial.built._replace(log=log))

    def _bundle(self, small: Trial, failed: Trial) -> None:
        result = self.result
        try:
            result.bundle_check = write_bundle(
                small,
                self.out,
                self.kb,
                self.context,
                fails_alike=same_as(small),
                include_needed=self.request.include_needed,
                original=failed.plan.models[-1],
            )
        except TrtdocError as error:
            result.notes.append(f"No report to send was written: {error}.")
        else:
            result.bundle = result.bundle_check.path
