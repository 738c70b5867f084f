"""One trial: build a plan, diagnose its log with the code behind `explain`, and prove what built."""

import re
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from trtdoc.diagnosis.analysis import diagnose
from trtdoc.diagnosis.comparison import only_outputs_differ
from trtdoc.diagnosis.report import Build, Finding, Report
from trtdoc.errors import TrtdocError
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.log.source import chunks_of
from trtdoc.running.builders.base import BuildJob, Built
from trtdoc.running.disk import require_room
from trtdoc.trials.context import TrialContext
from trtdoc.trials.evidence import Proof
from trtdoc.trials.plan import Plan
from trtdoc.trials.proof import prove
from trtdoc.trials.unwanted import Unwanted

_PARSER_AREAS = ("parser", "operators")


@dataclass(frozen=True)
class Trial:
    plan: Plan
    built: Built
    result: str = "built"
    findings: list[Finding] = field(default_factory=list)
    """The roots of a failure to build or to run, or the warnings that make a build that passes no fix."""
    proof: Proof | None = None
    report: Report | None = None

    @property
    def fixed(self) -> bool:
        return self.proof is not None and self.proof.flaw is None

    @property
    def does_not_run(self) -> bool:
        return self.proof is not None and self.proof.run_log is not None

    @property
    def wrong_outputs(self) -> bool:
        """It built, and computes something else than the model."""
        return self.proof is not None and not (self.fixed or self.proof.profile_at_fault or self.does_not_run)

    @property
    def warns(self) -> bool:
        """It built, and only what it logged is against it."""
        return self.built.ok and self.proof is None and bool(self.findings)

    @property
    def stage(self) -> int:
        """0 if the parser refused it, 1 if the builder did, and 2 if it built."""
        return self.built.parsed + self.built.ok

    @property
    def log(self) -> Path:
        """The log that shows how it ended."""
        return (self.proof.run_log if self.proof else None) or self.built.log

    @property
    def warnings(self) -> list[Finding]:
        """What the build's log warns of, as far as an entry says that it matters."""
        return [one for one in self.logged if one.role == "warning" and one.id]

    @property
    def builds(self) -> list[Build]:
        return self.report.builds if self.report else []

    @property
    def logged(self) -> list[Finding]:
        """Every finding of the log, whatever its role."""
        return [finding for build in self.builds for finding in build.findings]

    @property
    def errors(self) -> list[Finding]:
        """The findings with the errors that follow from them, which may be the only ones to name a node."""
        later = [one for one in self.logged if one.role in ("evidence", "consequence") and not self.built.ok]
        return self.findings + later

    @property
    def symptom(self) -> object:
        """Equal for two trials that fail alike."""
        messages = {(re.sub(r"0x\w+|\d+", "", one.message), one.count, *one.operators) for one in self.findings}
        return self.built.exit.code, frozenset(messages), self.proof and self.proof.flaw


def run_trial(
    plan: Plan,
    log: Path,
    kb: KnowledgeBase,
    context: TrialContext,
    *,
    parse_only: bool = False,
    timings: Path | None = None,
    unwanted: Unwanted | None = None,
    keep_engine: bool = False,
) -> Trial:
    """Only a changed build that passes is proved. Unless asked, only a fix keeps its engine."""
    built = build(plan, log, context, parse_only=parse_only, timings=timings)
    if built.only_parsed:
        return Trial(plan, built, "parsed")
    trial = examine(plan, built, kb, context, unwanted)
    if trial.built.ok and not trial.findings and plan.steps:
        proof = prove(plan, trial.built, context)
        trial = with_proof(trial, unwanted.excusing(proof) if unwanted else proof, kb)
    if built.engine and not (trial.fixed or keep_engine):
        built.engine.unlink()
    return trial


def with_proof(trial: Trial, proof: Proof, kb: KnowledgeBase) -> Trial:
    """If the engine did not run, what it logged is diagnosed as a failed build's log is."""
    roots: list[Finding] = []
    if proof.run_log:
        report = _diagnosed(proof.run_log, trial.plan, kb)
        roots = [finding for one in report.builds for finding in one.roots]
    if roots:
        proof = replace(proof, flaw=f"the engine does not run: {_headline(roots[0])}")
    return replace(trial, findings=roots, proof=proof, result=f"built, but {proof.flaw}" if proof.flaw else proof.level)


def build(
    plan: Plan, log: Path, context: TrialContext, *, parse_only: bool = False, timings: Path | None = None
) -> Built:
    """The engine goes to the context's folder, under the log's name. `timings` is a timing cache to share."""
    context.phase("parsing" if parse_only else "building")
    engine = (context.work / log.name).with_suffix(".engine").absolute()
    engine.unlink(missing_ok=True)
    log.write_bytes(b"")
    job = BuildJob(plan.settings, plan.runtime, context.facts(plan), log, engine, context.timeout, context.tick)
    start = time.monotonic()
    try:
        built = plan.builder.build(job._replace(parse_only=parse_only, timing_cache=timings, worker=context.worker))
    finally:  # a build that is cut short has taken its time too
        context.build_seconds += time.monotonic() - start
    if not built.ok:
        require_room(context.work)
    return built


def examine(
    plan: Plan, built: Built, kb: KnowledgeBase, context: TrialContext, unwanted: Unwanted | None = None
) -> Trial:
    """The trial of a finished build, diagnosed and not proved."""
    context.phase("diagnosing")
    report = _diagnosed(built.log, plan, kb)
    findings = [finding for one in report.builds for finding in one.findings]
    roots = [finding for finding in findings if finding.role == "root"]
    if plan.study and built.engine and only_outputs_differ(roots):
        built = built._replace(ok=True)
    if built.ok:
        doubts = unwanted.among(findings) if unwanted else []
        doubts += [one for one in findings if plan.settings.profile and _doubts_profile(one, kb) and one not in doubts]
        result = f"built, with a warning: {_headline(doubts[0])}" if doubts else "built"
        return Trial(plan, built, result, doubts, report=report)
    if built.exit.code is None or built.exit.code < 0:
        result = str(built.exit)
    elif roots:
        result = f"failed: {_headline(roots[0])}"
    else:
        result = f"failed: {built.exit}" if built.exit.code else "failed: no engine was written"
    refused = roots and all(one.id and kb.entry(one.id).area in _PARSER_AREAS for one in roots)
    if refused and plan.builder.brings_own_tensorrt:  # a tool's exit code does not say how far it got
        built = built._replace(parsed=False)
    return Trial(plan, built, result, roots, report=report)


def _diagnosed(log: Path, plan: Plan, kb: KnowledgeBase) -> Report:
    settings = replace(plan.settings, tool=plan.builder.tool(plan.settings))
    try:
        return diagnose(chunks_of(log), kb, str(log), tensorrt=plan.release, tool=settings.tool, settings=settings)
    except TrtdocError:
        return Report(str(log), "unknown")


def _headline(finding: Finding) -> str:
    return finding.title if finding.id else finding.message.partition("\n")[0]


def _doubts_profile(finding: Finding, kb: KnowledgeBase) -> bool:
    """Whether TensorRT itself, not the tool around it, warns of something that a better profile would mend."""
    if finding.id is None or finding.role != "warning":
        return False
    entry = kb.entry(finding.id)
    return not entry.tools and any("fix_profile" in remedy.action for remedy in entry.all_remedies())
