"""`confirm`: reproduce a failure, search for the steps that mend it, and leave the result."""

import math
import shutil
import time
from contextlib import closing
from pathlib import Path

from trtdoc.confirm.attempts import Attempted, Attempts
from trtdoc.confirm.conclusion import Conclusion, dry_run, other_rewrites, passing
from trtdoc.confirm.follow_ups import for_no_fix
from trtdoc.confirm.outputs.conclusion import conclude_with_outputs
from trtdoc.confirm.outputs.search import OutputsSearch
from trtdoc.confirm.outputs.unbuilt import analysis_alone
from trtdoc.confirm.request import Request, prepare
from trtdoc.confirm.results import fresh_folder, write_report
from trtdoc.confirm.search import Search
from trtdoc.confirm.verdict import Verdict
from trtdoc.diagnosis.comparison import only_outputs_differ
from trtdoc.diagnosis.report import Finding
from trtdoc.errors import TrtdocError
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.models.samples import own_shapes
from trtdoc.models.summary import describe
from trtdoc.running.disk import full_disk
from trtdoc.running.sandbox import Sandbox
from trtdoc.trials.context import OutOfTime, Progress, TrialContext
from trtdoc.trials.folder import WORK, restate_paths
from trtdoc.trials.naming.request import CannotBuild
from trtdoc.trials.naming.unchanged import differences, gpu_of, other_than_logged, plan_as_logged, tensorrt_of
from trtdoc.trials.plan import Plan
from trtdoc.trials.proof import prove
from trtdoc.trials.trial import Trial
from trtdoc.trials.unwanted import Unwanted


def confirm(
    request: Request, kb: KnowledgeBase, progress: Progress | None = None, attempted: Attempted | None = None
) -> Verdict:
    """Ctrl-C ends the children and returns the verdict so far, marked `interrupted`."""
    if request.dry_run and request.checks_outputs:
        return analysis_alone(request, kb.rows, progress)
    if request.dry_run and (logged := _logged_failure(request)) is not None:
        listed = dry_run(logged)
        return Verdict(listed.verdict, reason=listed.reason, remedies=list(listed.remedies))
    try:
        with closing(Sandbox()) as sandbox:
            sandbox.start()
            return _confirm(request, kb, sandbox, progress, attempted)
    except OSError as error:
        if not full_disk(error):
            raise
        return Verdict("cannot-run", reason=f"the disk is full: make room in {request.out}, or give another --out")


def _confirm(
    request: Request, kb: KnowledgeBase, sandbox: Sandbox, progress: Progress | None, attempted: Attempted | None
) -> Verdict:
    start = time.monotonic()
    notes: list[str] = []
    try:
        plan, runtimes = prepare(
            request, kb.rows, notes.append, warns_only_in_fp16=_warns_only_in_fp16(request, kb, sandbox)
        )
    except CannotBuild as error:
        if request.checks_outputs:
            return analysis_alone(request, kb.rows, progress, str(error))
        return Verdict("cannot-run", reason=str(error), notes=notes)
    out = fresh_folder(request.out)
    context = TrialContext(
        kb.rows,
        out / WORK,
        timeout=request.timeout,
        inputs=request.inputs,
        runtimes=runtimes,
        progress=progress,
        sandbox=sandbox,
        max_time=request.max_time,
    )
    context.started = start
    attempts = Attempts(kb, context, out, request.max_attempts, attempted)
    attempts.unwanted = Unwanted(tuple(request.warnings))
    search: Search | None = None
    unchanged, ended, interrupted = None, None, False
    try:
        try:
            with context:
                unchanged = _build_unchanged(plan, attempts)
                if not request.dry_run and (request.checks_outputs or only_outputs_differ(unchanged.findings)):
                    search = OutputsSearch(attempts, unchanged)
                elif (ended := _without_search(request, unchanged, context)) is None:
                    search = Search(attempts, unchanged)
                if search:
                    search.run(request.every_remedy)
        except KeyboardInterrupt:
            interrupted = True
            notes.append("Interrupted: this is the report so far.")
        except OutOfTime:
            ended = Conclusion(reason=f"The run reached its limit of {request.max_time:g} s before any remedy.")
        ended = conclude_with_outputs(search, request, out) if search else ended or Conclusion()
        if search and ended.furthest and search.can_be_shrunk:
            ended = ended._replace(follow_ups=[for_no_fix(request, ended.furthest)])
        if unchanged:
            restate_paths(unchanged.built.log, {})
    finally:
        shutil.rmtree(context.work, ignore_errors=True)
    verdict = Verdict(
        ended.verdict,
        ended.proof,
        ended.fix,
        attempts.made,
        ended.reason,
        model=plan.settings.model or plan.settings.engine,
        tensorrt=tensorrt_of(unchanged) if unchanged else None,
        gpu=gpu_of(unchanged) if unchanged else None,
        remedies=list(ended.remedies),
        advice=list(ended.advice),
        notes=list(dict.fromkeys([*notes, *ended.notes])),
        report=str(out / "report.json"),
        interrupted=interrupted,
        seconds={"total": round(time.monotonic() - start, 3), "builds": round(context.build_seconds, 3)},
        furthest=ended.furthest,
        culprits=list(ended.fix.culprits if ended.fix else ended.culprits),
        follow_ups=list(ended.follow_ups),
        outputs=ended.outputs,
    )
    write_report(verdict)
    return verdict


def _warns_only_in_fp16(request: Request, kb: KnowledgeBase, sandbox: Sandbox) -> bool:
    """Whether a warning is about norms in FP16, which this model has only if the build gets its FP16."""
    actions = (remedy.action for name in request.warnings for remedy in kb.entry(name).remedies)
    if not request.settings.model or not any(action.get("rewrite") == "widen-norms" for action in actions):
        return False
    try:
        return "fp16" not in sandbox.call(describe, Path(request.settings.model)).precisions
    except TrtdocError:
        return False  # the build will say what is wrong with the model


def _logged_failure(request: Request) -> list[Finding] | None:
    """What the request's log shows of the failure; None if only a build can show it."""
    logged = request.logged
    if logged is None or request.outputs:
        return None
    if not request.warnings:
        return logged.roots
    return [one for one in logged.findings if one.role == "root" or one.id in request.warnings] or None


def _build_unchanged(plan: Plan, attempts: Attempts) -> Trial:
    context = attempts.context
    _check_inputs(plan, context)
    trial = attempts.run(plan)
    better = plan_as_logged(trial, context)
    trial = attempts.reread(trial, better) if better else trial
    if trial.built.ok and attempts.unwanted.among(trial.logged):
        attempts.unwanted = attempts.unwanted.tolerating(trial.logged, _own_error(trial, context))
    return trial


def _own_error(unchanged: Trial, context: TrialContext) -> float | None:
    """The error of an engine that runs, and whose outputs are finite and wrong."""
    check = prove(unchanged.plan, unchanged.built, context).engine_check if unchanged.plan.runtime.gpus else None
    return check.relative_l2 if check and check.tolerance < check.relative_l2 < math.inf else None


def _check_inputs(plan: Plan, context: TrialContext) -> None:
    if context.inputs is None:
        return
    given = context.sandbox.call(own_shapes, context.inputs)
    try:
        wanted = context.graph(plan.models[-1]).inputs
    except TrtdocError:
        return  # the build will say what is wrong with the model
    if missing := [name for name in wanted if name not in given]:
        raise TrtdocError(f"{context.inputs} has no array for the input {', '.join(missing)}")


def _without_search(request: Request, unchanged: Trial, context: TrialContext) -> Conclusion | None:
    """How the run ends if the unchanged build does not fail as it should, or if no remedy is to be tried."""
    logged = request.logged
    unlike = differences(logged, unchanged) if logged else []
    if unchanged.built.ok and not any(one.id in request.warnings for one in unchanged.findings):
        return passing("build", request, unchanged.logged, unlike)
    if not unchanged.built.ok and (reason := other_than_logged(request, unchanged)):
        return Conclusion("not-reproduced", reason=reason, notes=unlike)
    return dry_run(unchanged.findings, other_rewrites(unchanged, context)) if request.dry_run else None
