"""What a search for wrong outputs comes to, in words that claim no more than was shown."""

from pathlib import Path

from trtdoc.confirm.conclusion import Conclusion, conclude
from trtdoc.confirm.follow_ups import in_fp16
from trtdoc.confirm.outputs.report import report_of
from trtdoc.confirm.outputs.search import OutputsSearch
from trtdoc.confirm.outputs.unbuilt import for_logged_tool
from trtdoc.confirm.request import Request
from trtdoc.confirm.search import Search
from trtdoc.diagnosis.comparison import only_outputs_differ
from trtdoc.trials.half.study import culprits_of
from trtdoc.trials.plan import Study
from trtdoc.trials.trial import Trial

_BY_TIMING = (
    "The unchanged engine matched this time, which proves little: TensorRT picks each layer's precision by timing, "
    "and another build may pick FP16 where it goes wrong."
)
_NO_FLAG = "This build cannot take the FP16 flag, and needs a model that is in FP16."
_OWN_COMPARISON = (
    "Polygraphy's own comparison fails at its tolerance, which by default no FP16 engine meets. If the error above "
    "suits you, give --atol and --rtol; its log names the least that would pass."
)


def conclude_with_outputs(search: Search, request: Request, out: Path) -> Conclusion:
    """The conclusion of any search, with what was found out about the outputs."""
    study = search.best.plan.study if search.best else None
    if not isinstance(search, OutputsSearch) or search.measured is None:
        ended = conclude(search, out)
        return _with_report(ended, study, search, request) if study else ended
    start, study = search.measured, study or search.study
    assert study is not None
    if start.fixed and not search.overflows and all(step.action.get("mixed_precision") for step in start.plan.steps):
        ended = _nothing_wrong(start, study, search, request)
    else:
        ended = conclude(search, out)
    if search.overflows and not search.best and start.fixed:
        ended = ended._replace(reason=f"No remedy mended it. {study.analysis.summary}", furthest=None)
    if search.overflows and not search.flag_in_vain and start.proof and start.proof.level == "matched":
        ended = ended._replace(notes=[_BY_TIMING, *ended.notes])
    return _with_findings(_with_report(ended, study, search, request), study, search)


def _with_report(ended: Conclusion, study: Study, search: Search, request: Request) -> Conclusion:
    report, notes = report_of(study), [*ended.notes, *study.analysis.notes]
    if search.best and study.kept:
        report.unbuilt = for_logged_tool(request, search.best.plan, search.context.tables)
    last = search.best or search.furthest
    if last.fixed and only_outputs_differ([one for one in last.logged if one.role == "root"]):
        report.tool_disagrees = True
        notes.append(_OWN_COMPARISON)
    return ended._replace(outputs=report, notes=notes)


def _with_findings(ended: Conclusion, study: Study, search: OutputsSearch) -> Conclusion:
    report, start = ended.outputs, search.measured
    assert report is not None and start is not None
    report.unchanged_engine = start.proof.engine_check if start.proof and not start.plan.sources else None
    report.first_difference = found = search.locator.found if search.locator else None
    culprits = culprits_of(study.analysis) if search.overflows or "fp16" in start.plan.concessions else []
    if found:
        culprits = [found.node, *culprits] if found.node else [*found.nodes, *culprits]
    if ended.fix:
        ended.fix.culprits = list(dict.fromkeys([*culprits, *ended.fix.culprits]))
    elif found:
        advice = "Try another release of TensorRT" + ", or report the small model to NVIDIA" * bool(found.model)
        ended = ended._replace(advice=[advice, *ended.advice])
    return ended._replace(culprits=culprits)


def _nothing_wrong(start: Trial, study: Study, search: OutputsSearch, request: Request) -> Conclusion:
    assert start.proof is not None
    finding, matched = study.analysis.finding, start.proof.level == "matched"
    notes = [*search.notes, *start.proof.notes]
    if not matched and finding == "unknown":
        reason = " ".join(["nothing could be checked.", study.analysis.summary, *start.proof.notes])
        return Conclusion("cannot-run", reason=reason)
    said, follow_ups = ["No problem was found."], []
    if matched:
        said.append("The engine's outputs match ONNX Runtime's.")
    if not search.in_fp16:
        said.append("This build does not ask for FP16" + ("." if matched else ", and only FP16 is simulated."))
        if finding in ("mended", "fp32-only"):
            said.append("With --fp16 it would go wrong.")
            follow_ups.append(in_fp16("To mend that:", ["--outputs"], request, search.start.plan))
    elif finding == "harmless":
        held = ", with the layers that the build holds in FP32," * bool(start.plan.settings.layer_precisions)
        said.append(f"In FP16 arithmetic{held} the model stays within the tolerance.")
    if search.flag_in_vain:
        notes.append(_NO_FLAG)
        follow_ups.append(in_fp16("To convert the model:", [], request, search.start.plan))
    if not search.context.inputs:
        said.append("The inputs were seeded: give those that go wrong with --inputs.")
    return Conclusion("not-reproduced", reason=" ".join(said), notes=notes, follow_ups=follow_ups)
