"""What a search, or a dry run, comes to."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from trtdoc.confirm import follow_ups
from trtdoc.confirm.attempts import STOPPED
from trtdoc.confirm.candidates import Candidates
from trtdoc.confirm.outputs.report import OutputsReport
from trtdoc.confirm.planner import Planner
from trtdoc.confirm.request import Request
from trtdoc.confirm.results import keep_fix, keep_furthest
from trtdoc.confirm.search import Search
from trtdoc.confirm.verdict import Fix, FollowUp, Furthest, Suggestion, VerdictName
from trtdoc.diagnosis.report import Finding
from trtdoc.trials.context import TrialContext
from trtdoc.trials.evidence import ProofLevel
from trtdoc.trials.steps import can_apply
from trtdoc.trials.trial import Trial

_LOG_LACKS_SETTINGS = (
    "The log has the warning, and may not show the settings behind it. Give the command or program after --, or "
    "options such as --profile, --fp16, --int8, --precision-constraints and --layer-precision."
)


class Conclusion(NamedTuple):
    """The fields of a `Verdict` that depend on how the run ended."""

    verdict: VerdictName = "not-fixed"
    proof: ProofLevel | None = None
    fix: Fix | None = None
    reason: str | None = None
    remedies: Sequence[Suggestion] = ()
    advice: Sequence[str] = ()
    notes: Sequence[str] = ()
    furthest: Furthest | None = None
    culprits: Sequence[str] = ()
    """Where there is no fix to hold them."""
    follow_ups: Sequence[FollowUp] = ()
    outputs: OutputsReport | None = None


def passing(what: str, request: Request, logged: Sequence[Finding], notes: Sequence[str]) -> Conclusion:
    """For a build or a program that passes unchanged, and logs none of the warnings that were asked about."""
    warnings = [one for one in logged if one.role == "warning" and one.id]
    reason = f"The unchanged {what} passes."
    if request.warnings:
        others = "" if warnings else " It logs no warning that matters."
        reason = f"The unchanged {what} passes, and does not log {' or '.join(request.warnings)}.{others}"
    if request.logged and any(one.id in request.warnings for one in request.logged.findings):
        notes = [_LOG_LACKS_SETTINGS, *notes]
    return Conclusion(
        "not-reproduced",
        reason=reason,
        notes=[*(f"It warns: {one.title} ({one.id})." for one in warnings), *notes],
        follow_ups=follow_ups.for_a_passing_build(request, warnings),
    )


def dry_run(findings: Sequence[Finding], others: Sequence[Suggestion] = ()) -> Conclusion:
    remedies = [
        Suggestion(one.kind, one.summary, "would be tried" if can_apply(one.action) else "only you can do this")
        for finding in findings
        for one in finding.remedies
    ]
    return Conclusion(reason="This is a dry run: no remedy was tried.", remedies=[*remedies, *others])


def other_rewrites(failure: Trial, context: TrialContext) -> list[Suggestion]:
    """The rewrites that no remedy names, and that a search would try since they change this model."""
    planner = Planner(context)
    named = {one.action.get("rewrite") for finding in failure.findings for one in finding.remedies}
    singles = Candidates(failure, planner.applier).rewrites()
    plans = [planner.draft([step], failure.plan) for step in singles if step.action["rewrite"] not in named]
    return [Suggestion(plan.steps[-1].kind, plan.steps[-1].summary, "would be tried") for plan in plans if plan]


def conclude(search: Search, out: Path) -> Conclusion:
    """The files of the fix, or of the attempt that got furthest, are moved to `out`."""
    if search.best:
        return _fixed(search, search.best, out)
    trial = search.furthest
    furthest = keep_furthest(trial, out, search.context.facts(trial.plan))
    reason = f"{_why_no_fix(search)} The attempt that got furthest, {furthest.attempt}, {trial.result}"
    advice = _for_the_user([trial])
    if search.out_of_time:
        advice.insert(0, "Run it again with a longer --max-time")
    if unsound := trial.plan.unsound:
        reason = unsound.reason if trial.built.ok else f"{reason}. {unsound.reason}"
        advice.insert(0, f"Give the sizes that you serve, in this form: {unsound.options}")
    return Conclusion(
        reason=reason,
        remedies=search.remedies,
        advice=advice,
        notes=search.notes,
        furthest=furthest,
        culprits=search.culprits,
    )


def _why_no_fix(search: Search) -> str:
    if not search.out_of_time:
        return "No remedy mended it."
    made = search.attempts.made
    if made[-1].result == STOPPED:
        return f"Time ran out during attempt {len(made) - 1}, which may yet be a fix."
    return "Time ran out before every remedy was tried."


def _fixed(search: Search, best: Trial, out: Path) -> Conclusion:
    assert best.proof is not None
    fix = keep_fix(best, out, search.context.facts(best.plan))
    notes = [*search.notes, *best.plan.basis, *best.proof.notes]
    notes += [f"The fixed build still warns: {one.title} ({one.id})." for one in best.warnings]
    if best.built.borrowed_timings:
        notes.append("The engine was built with the search's timing cache, and not again with your exact settings.")
    advice = _for_the_user([search.conceded_to.get(one, search.start) for one in fix.concessions])
    return Conclusion("fixed", best.proof.level, fix, remedies=search.remedies, advice=advice, notes=notes)


def _for_the_user(failures: Sequence[Trial]) -> list[str]:
    """The remedies for these failures that only a person can apply."""
    remedies = [one for failure in failures for finding in failure.findings for one in finding.remedies]
    return list(dict.fromkeys(one.summary for one in remedies if not can_apply(one.action) and one.kind != "ignore"))
