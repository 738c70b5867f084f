"""What the unchanged build shows: which TensorRT made it, and whether it fails as the user's log does."""

from collections.abc import Sequence
from dataclasses import replace

from trtdoc.diagnosis.comparison import same_failure
from trtdoc.diagnosis.report import Build
from trtdoc.trials.context import TrialContext
from trtdoc.trials.naming.request import BuildRequest
from trtdoc.trials.plan import Plan
from trtdoc.trials.trial import Trial
from trtdoc.versions import Version


def plan_as_logged(trial: Trial, context: TrialContext) -> Plan | None:
    """The plan restated, where only the log says which TensorRT the tool has, and so how it read its options."""
    plan = trial.plan
    release = next((Version.parse(one.tensorrt) for one in trial.builds if one.tensorrt), None)
    if plan.release or not release:
        return None
    runtime = next((one for one in context.runtimes if one.release == release), plan.runtime)
    settings = plan.builder.under_release(plan.settings, release, context.tables)
    return replace(plan, settings=settings, runtime=runtime, release=release)


def other_than_logged(request: BuildRequest, unchanged: Trial) -> str | None:
    """How a failed build differs from the one in the request's log, if it does."""
    logged = request.logged
    errors = [one for one in unchanged.logged if one.role in ("root", "evidence")]
    if not request.log or (logged and same_failure(logged.roots, errors)):
        return None
    theirs = logged.roots[0].title if logged and logged.roots else "no failure"
    return f"The unchanged build {unchanged.result}. The log shows otherwise: {theirs}."


def differences(logged: Build, trial: Trial) -> Sequence[str]:
    pairs = (("TensorRT", logged.tensorrt, tensorrt_of(trial)), ("GPU", logged.gpu, gpu_of(trial)))
    return [
        f"{what}: {theirs or 'not named'} in the log, {ours or 'none'} here."
        for what, theirs, ours in pairs
        if theirs != ours
    ]


def tensorrt_of(trial: Trial) -> str | None:
    return str(trial.plan.release) if trial.plan.release else None


def gpu_of(trial: Trial) -> str | None:
    return trial.plan.runtime.gpu or next((one.gpu for one in trial.builds if one.gpu), None)
