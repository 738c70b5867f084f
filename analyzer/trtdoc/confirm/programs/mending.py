"""Searches for the fix of one recorded build: on that build alone if it can be, and else by running the program."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from trtdoc.builds.facts import facts_for
from trtdoc.builds.programs.changes import MendedProgram
from trtdoc.builds.programs.fixes import orders_for
from trtdoc.builds.programs.recorded import RecordedBuild
from trtdoc.builds.script import with_fp16_as_asked
from trtdoc.builds.settings import Settings
from trtdoc.confirm.request import Request
from trtdoc.confirm.verdict import Fix, Verdict
from trtdoc.diagnosis.report import Build, Report
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.models.from_text import write_inputs_only
from trtdoc.running.builders.program import ProgramBuilder
from trtdoc.running.recording import Record
from trtdoc.running.runtime import find_runtime
from trtdoc.running.sandbox import Sandbox
from trtdoc.trials.naming.programs import can_stand_alone, interpreter_of, model_of
from trtdoc.trials.plan import Plan
from trtdoc.vocabulary import FEATURES


class Searched(NamedTuple):
    verdict: Verdict
    mended: MendedProgram | None = None


class Mender(NamedTuple):
    request: Request
    kb: KnowledgeBase
    search: Callable[[Request], Verdict]

    def mend(
        self, record: Record, failure: Build, so_far: MendedProgram | None, others: Mapping[str, Any], out: Path
    ) -> Searched:
        """`so_far` is this build's earlier fix, if that only got it as far as another failure."""
        build = record.build
        if reason := self._out_of_reach(build):
            return Searched(Verdict("cannot-run", reason=reason))
        runtime = find_runtime(interpreter_of(record, out / "python"), build.module)
        if runtime.problem:
            return Searched(Verdict("cannot-run", reason=f"{runtime.problem} under {runtime.python}"))
        facts = facts_for(runtime.release, self.kb.rows)
        model = so_far.before.model if so_far else model_of(record, out / "recorded")
        if "parse" not in build.calls:
            model = _stand_in(build, out / "recorded" / "inputs.onnx")
        elif model is None:
            reason = f"The program's model, {build.model or 'given in parts'}, could not be read."
            return Searched(
                Verdict(reason=reason, advice=[one.summary for root in failure.roots for one in root.remedies])
            )
        before = start = replace(with_fp16_as_asked(build.settings(facts), facts), model=model)
        if so_far:
            start = replace(before, model=so_far.after.model, profile=so_far.after.profile or before.profile)
        plan = Plan(start, runtime, runtime.release)
        # The recorder hid the failure at the FP16 flag, which a build on its own meets.
        log = None if "fp16" in build.calls else Report("-", failure.outcome, [failure])
        request = replace(self.request, out=out, log=log, start=plan)
        verdict = self.search(request) if can_stand_alone(build) else None
        if verdict is None or self._missed(verdict, failure):
            builder = ProgramBuilder(self.request.command, build, before, others, self.kb.matcher.verbose_openings)
            again = replace(request, out=out / "by-program" if verdict else out, start=replace(plan, builder=builder))
            verdict = self.search(again)
            verdict.notes.append("This build cannot be made apart from the program, so each attempt ran the program.")
            if verdict.fix:
                verdict.fix.script = None
        if "parse" not in build.calls:
            verdict.model = None
        if verdict.fix is None:
            return Searched(verdict)
        after = _settings_of(verdict.fix, start)
        if build.result == "not-parsed" and "build" not in build.calls:
            after = replace(start, model=after.model)  # the program has yet to say how it wants the model built
            _keep_to_model(verdict.fix, start)
        if "parse" not in build.calls:
            verdict.fix.model = None
        verdict.notes += _cautions(build, before, after)
        return Searched(verdict, MendedProgram(build, before, after, orders_for(build, before, after, facts)))

    def _out_of_reach(self, build: RecordedBuild) -> str | None:
        if self.request.outputs and build.result == "built" and "parse" not in build.calls:
            return "the program makes its network layer by layer, so no ONNX model says what its outputs should be"
        if "fp16" in build.calls and not can_stand_alone(build):
            return (
                "the FP16 flag is gone, and a program that changes its network, calibrates or has several profiles "
                "cannot be mended in place. To convert its model, run confirm with --model and --fp16"
            )
        return None

    def _missed(self, alone: Verdict, failure: Build) -> bool:
        """Whether the build went otherwise apart from the program than in it."""
        differs = self.request.shows_in(failure) or any(one.findings for one in alone.attempts)
        return alone.verdict == "not-reproduced" and differs and not alone.interrupted


def _cautions(build: RecordedBuild, before: Settings, after: Settings) -> Iterator[str]:
    if build.library == "ultralytics" and after.profile != before.profile:
        yield "Ultralytics derives its own range from its arguments; that range was not tried."
    unused = [one.call for ranges in build.profiles for one in ranges.values()] if not build.ranges else []
    if unused and after.profile:
        yield f"The profile set at {unused[0]} is never added to the config. Add that one to keep your own sizes."
    if after.model != before.model and before.model != build.model:
        yield "The program makes its model as it runs. The changed model is a copy, and will not follow new weights."


def _stand_in(build: RecordedBuild, path: Path) -> str:
    """A model with the network's inputs and nothing else, from which a profile can be worked out."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(Sandbox()) as sandbox:
        sandbox.start()
        sandbox.call(write_inputs_only, build.inputs, path)
    return str(path)


def _settings_of(fix: Fix, start: Settings) -> Settings:
    switched = {name: on for name, on in fix.settings.items() if name in FEATURES}
    features: set[str] = {name for name in FEATURES if switched.get(name, name == "tf32")}
    others = {name: value for name, value in fix.settings.items() if name not in FEATURES}
    features |= {"layer_precisions"} if others.get("layer_precisions") else set()
    return Settings(
        start.tool, model=fix.model, workspace=fix.workspace, features=features, profile=fix.profile, **others
    )


def _keep_to_model(fix: Fix, start: Settings) -> None:
    steps = [step for step in fix.steps if step.action.keys() & {"rewrite", "declare_inputs"}]
    if len(steps) < len(fix.steps):
        fix.steps, fix.profile, fix.workspace = steps, start.profile, start.workspace
        fix.engine = fix.script = None
