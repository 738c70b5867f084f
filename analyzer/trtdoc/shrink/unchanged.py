"""The failure to shrink: the user's build, made once as it is."""

import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from trtdoc.builds.commands import quote
from trtdoc.builds.facts import facts_for
from trtdoc.builds.script import supported
from trtdoc.diagnosis.report import Report
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.running.builders.program import ProgramBuilder
from trtdoc.running.runtime import find_runtime, missing_libraries
from trtdoc.shrink.request import Request
from trtdoc.trials.context import TrialContext
from trtdoc.trials.naming.programs import ProgramRun, can_stand_alone, interpreter_of, model_of, run_program
from trtdoc.trials.naming.request import CannotBuild, unchanged_plan
from trtdoc.trials.naming.unchanged import differences, other_than_logged, plan_as_logged
from trtdoc.trials.plan import Plan
from trtdoc.trials.trial import Trial, examine, run_trial

LOG = "original.log"


class NotReproduced(Exception):
    pass


class Unchanged:
    """`built` is told of each trial, with its seconds."""

    def __init__(
        self,
        kb: KnowledgeBase,
        context: TrialContext,
        out: Path,
        note: Callable[[str], None],
        built: Callable[[Trial, float], None],
    ) -> None:
        self.kb, self.context, self.out, self.note, self.built = kb, context, out, note, built

    def failure(self, request: Request, plan: Plan | None) -> Trial:
        """`plan` is None for a program, whose run has yet to show it. Raises NotReproduced and CannotBuild."""
        ways = [(request, plan)] if plan else list(self._of_program(request))
        for asked, way in ways:
            trial = self._build(way)
            reason = "The unchanged build passes." if trial.built.ok else other_than_logged(asked, trial)
            if reason is None:
                if isinstance(way.builder, ProgramBuilder):
                    self.note("This build cannot be made apart from the program, so each build ran the program.")
                return trial
        for difference in differences(request.logged, trial) if request.logged else ():
            self.note(difference)
        raise NotReproduced(reason)

    def _build(self, plan: Plan) -> Trial:
        if plan.settings.model is None:
            raise CannotBuild("the command builds from no ONNX model, so there is nothing to shrink")
        start = time.monotonic()
        trial = run_trial(plan, self.out / LOG, self.kb, self.context)
        if better := plan_as_logged(trial, self.context):
            trial = examine(better, trial.built, self.kb, self.context)
        self.built(trial, time.monotonic() - start)
        return trial

    def _of_program(self, request: Request) -> Iterator[tuple[Request, Plan]]:
        """The first build that failed in the program: by itself if it can be, and else through the program."""
        run, work = self._run(request), self.context.work
        if not run.failures:
            request = replace(request, command=(), log=run.report)
            self.note(f"The command recorded no build, so its log was used: {run.report.path}.")
            yield request, unchanged_plan(request, self.kb.rows, self.note, None)[0]
            return
        (record, failure), *others = run.failures
        if others:
            self.note(f"{len(run.failures)} builds of the program failed. This is the first.")
        build = record.build
        runtime = find_runtime(interpreter_of(record, self.out / "python"), build.module)
        if runtime.problem:
            raise CannotBuild(f"{runtime.problem} under {runtime.python}")
        model = model_of(record, work / "recorded") if "parse" in build.calls else None
        if model is None:
            raise CannotBuild("the program's failed build parses no ONNX model that can be read")
        facts = facts_for(runtime.release, self.kb.rows)
        plan = Plan(replace(supported(build.settings(facts), facts)[0], model=model), runtime, runtime.release)
        recorded = replace(request, log=Report("-", "failed", [failure]))
        if can_stand_alone(build):
            yield recorded, plan
        builder = ProgramBuilder(request.command, build, plan.settings, {}, self.kb.matcher.verbose_openings)
        yield recorded, replace(plan, builder=builder)

    def _run(self, request: Request) -> ProgramRun:
        if problem := missing_libraries():
            raise CannotBuild(problem)
        if not shutil.which(request.command[0]):
            raise CannotBuild(f"{request.command[0]}: command not found")
        if request.announce:
            request.announce(f"Running {quote(request.command)} to record its builds.")
        self.context.phase("running the program")
        log = self.context.work / "program.log"
        try:
            run = run_program(request.command, {}, log, self.kb, request.timeout, self.context.tick)
        finally:
            kept = shutil.move(log, self.out / log.name) if log.exists() else log
        run.report.path = str(kept)
        if run.passed:
            raise NotReproduced(f"The unchanged program passes. Its log is {kept}.")
        if not run.failures and (run.records or not request.settings.model):
            how = str(run.exit) if run.exit.code is None else "fails"
            raise CannotBuild(
                f"the command {how}, but in no build made through TensorRT's Python API. For a C++ program, give its "
                f"ONNX model with --model, and its settings with options such as --profile. Its log is {kept}"
            )
        return run
