"""What can be said of FP16 with no build: in a dry run, with no TensorRT here, or for another one than is here."""

import os
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from trtdoc.builds.commands import read_command, tool_of
from trtdoc.builds.facts import Tables
from trtdoc.builds.settings import Settings
from trtdoc.builds.spelling import spell
from trtdoc.confirm.outputs.report import Unbuilt, report_of
from trtdoc.confirm.request import Request
from trtdoc.confirm.verdict import Verdict
from trtdoc.errors import TrtdocError
from trtdoc.running.runtime import Runtime, missing_libraries
from trtdoc.trials.context import OutOfTime, Progress, TrialContext
from trtdoc.trials.half.study import culprits_of, name_of, study_of
from trtdoc.trials.plan import Plan, Study
from trtdoc.versions import Version


def analysis_alone(request: Request, tables: Tables, progress: Progress | None, why: str | None = None) -> Verdict:
    """`why` says why this machine cannot build; with none, it is a dry run."""
    if problem := missing_libraries():
        return Verdict("cannot-run", reason=problem)
    settings = _as_named(request, tables)
    if not settings.model or not os.path.isfile(settings.model):
        raise TrtdocError(f"{settings.model or 'the model'} is not here; give the ONNX model with --model")
    plan = Plan(replace(settings, features=set()), Runtime(sys.executable, problem="nothing is built"), None)
    try:
        with (
            tempfile.TemporaryDirectory() as work,
            TrialContext(
                tables, Path(work), timeout=request.timeout, inputs=request.inputs, progress=progress,
                max_time=request.max_time,
            ) as context,
        ):  # fmt: skip
            study = study_of(plan, context)
    except OutOfTime:
        return Verdict(reason=f"The run reached its limit of {request.max_time:g} s during the analysis.")
    except KeyboardInterrupt:
        return Verdict(interrupted=True, notes=["Interrupted during the analysis."])
    analysis, report = study.analysis, report_of(study)
    if analysis.finding == "unknown":
        return Verdict("cannot-run", reason=" ".join(filter(None, [why and f"{why}.", analysis.summary])))
    report.unbuilt = _layer_precisions(settings, request, study, tables)
    reason = f"Nothing was built: {why}." if why else "This is a dry run: nothing was built."
    verdict = Verdict(model=settings.model, reason=reason, notes=list(analysis.notes), outputs=report)
    if analysis.finding == "harmless":
        return replace(verdict, verdict="not-reproduced", reason=f"No problem was found in FP16 arithmetic. {reason}")
    return replace(verdict, culprits=culprits_of(analysis))


def for_logged_tool(request: Request, fixed: Plan, tables: Tables) -> Unbuilt | None:
    """The fix in the words of the tool whose log has the mismatch, where the Python API stood in for that tool."""
    if fixed.settings.argv or not (fixed.study and request.logs_wrong_outputs) or request.start:
        return None
    layers = [name for name, precision in fixed.settings.layer_precisions.items() if precision == "fp32"]
    return _layer_precisions(_as_named(request, tables), request, fixed.study, tables, layers)


def _layer_precisions(
    settings: Settings, request: Request, study: Study, tables: Tables, layers: Sequence[str] = ()
) -> Unbuilt | None:
    analysis = study.analysis
    names = list(layers) or [name_of(node) for node in study.kept or analysis.keep]
    if "fp16" not in settings.features or analysis.finding == "fp32-only" or analysis.already_fp16 or not names:
        return None
    release = Version.parse(request.logged.tensorrt or "") if request.logged else None
    spelling = spell({"keep_fp32": names}, settings, release, tables)
    return Unbuilt(spelling.command, spelling.options, spelling.python) if spelling else None


def _as_named(request: Request, tables: Tables) -> Settings:
    logged, given = request.logged, request.settings
    if request.start:
        return request.start.settings
    if tool_of(request.command):
        named = read_command(request.command, None, tables)
    else:
        named = (logged and logged.settings) or Settings(tool="python")
    model = given.model or named.model or (logged.model if logged else None)
    return replace(named, model=model, features=named.features | given.features, profile=given.profile or named.profile)
