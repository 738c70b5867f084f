"""The little that a summary keeps of each log. It is also what a history stores."""

from typing import NamedTuple

from trtdoc.diagnosis.report import Build, Finding, Report
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.summary.facts import facts_of, options_of
from trtdoc.summary.likeness import wording_of

UNREADABLE = "unreadable"
UNEXPLAINED = "The run failed, and its log does not say why"
_MESSAGE = 400


class Fix(NamedTuple):
    summary: str
    evidence: str
    shell: tuple[str, ...]
    python: tuple[str, ...]
    cost: str | None


class Problem(NamedTuple):
    """A root cause or a warning of one build."""

    role: str
    """`root`, `warning` or `harmless`."""
    counts: bool
    """It would fail `check`."""
    id: str | None
    generic: bool
    cause: str | None
    """The one that the log decides, or the likeliest."""
    decided: bool
    operator: str | None
    """Where the cause is about one."""
    title: str
    wording: str
    message: str
    line: int
    fix: Fix | None = None

    @property
    def key(self) -> tuple[str | None, ...]:
        """Equal for the problems that are one cause."""
        return self.role, self.id, self.cause, self.wording if self.generic or not self.id else None


class BuildRecord(NamedTuple):
    outcome: str
    model: str | None
    facts: dict[str, str]
    options: dict[str, dict[str, str]]
    """By what states them: see `options_of`."""
    problems: tuple[Problem, ...]

    @property
    def passed(self) -> bool:
        """A tool that prints its command also says how it ended. Other loggers may print only errors."""
        return self.outcome == "succeeded" or (self.outcome == "unknown" and "command" not in self.options)


class LogRecord(NamedTuple):
    path: str
    name: str
    """Its path inside the folder or archive that was given."""
    source: int
    """Which of the paths given holds it."""
    outcome: str
    """As `check` has it, or `unreadable`."""
    builds: tuple[BuildRecord, ...] = ()
    digest: str = ""
    """Of its bytes, where a history needs that."""
    error: str | None = None

    @property
    def problems(self) -> list[Problem]:
        return [problem for build in self.builds for problem in build.problems]

    @property
    def models(self) -> frozenset[str]:
        return frozenset(build.model for build in self.builds if build.model)


def in_todays_words(log: LogRecord, causes: dict[str, set[str]]) -> LogRecord:
    """A stored log, given the titles of each entry's causes. What was renamed since must not look new."""

    def retold(problem: Problem) -> Problem:
        if problem.id and problem.id not in causes:
            return problem._replace(generic=True)  # which is known by its wording
        if problem.id and problem.cause and problem.cause not in causes[problem.id]:
            return problem._replace(decided=False)
        return problem

    builds = (build._replace(problems=tuple(map(retold, build.problems))) for build in log.builds)
    return log._replace(builds=tuple(builds))


def builds_of(report: Report, narrowed: Report, kb: KnowledgeBase) -> tuple[BuildRecord, ...]:
    """`narrowed` is the report with only what would fail `check`."""
    counted: dict[tuple[int, int], list[Build]] = {}
    for build in narrowed.builds:
        counted.setdefault((build.first_line, build.last_line), []).append(build)
    builds = report.builds if report.from_tensorrt else []
    return tuple(
        _build(build, counted.get((build.first_line, build.last_line), []), report, kb)
        for build in builds or narrowed.builds
    )


def _build(build: Build, counted: list[Build], report: Report, kb: KnowledgeBase) -> BuildRecord:
    failing = [finding for one in counted for finding in one.findings]
    own, counts = {id(finding) for finding in build.findings}, {id(finding) for finding in failing}
    findings = [*build.findings, *(finding for finding in failing if id(finding) not in own)]
    problems = [_problem(one, role, id(one) in counts) for one in findings if (role := _role(one, kb))]
    if build.outcome == "failed" and not build.roots:
        silence = Finding(None, False, "root", build.last_line, [], 1, UNEXPLAINED, UNEXPLAINED)
        problems.append(_problem(silence, "root", bool(counted)))
    return BuildRecord(build.outcome, build.model, facts_of(build), options_of(build, report), tuple(problems))


def _role(finding: Finding, kb: KnowledgeBase) -> str | None:
    if finding.role == "evidence":  # a warning that tells the cause is still a warning
        return "warning" if finding.id and kb.entry(finding.id).severity in ("warning", "harmless") else None
    return None if finding.role == "consequence" else finding.role


def _problem(finding: Finding, role: str, counts: bool) -> Problem:
    operator = finding.fields.get("op")
    told = " ".join([finding.summary or "", *(advice.summary for advice in finding.remedies[:1])])
    return Problem(
        role,
        counts,
        finding.id,
        finding.generic,
        finding.cause or (finding.candidates[0] if len(finding.candidates) == 1 else None),
        bool(finding.cause),
        operator if not finding.generic and f"`{operator}`" in told else None,
        # With no entry, a finding that quotes a line has nothing but that line to be known by.
        finding.title if finding.id or not finding.quotes else finding.said[:_MESSAGE],
        wording_of(finding),
        finding.said[:_MESSAGE],
        finding.line,
        _fix(finding) if counts else None,
    )


def _fix(finding: Finding) -> Fix | None:
    if not finding.remedies:
        return None
    advice = finding.remedies[0]
    return Fix(advice.summary, advice.evidence, tuple(advice.shell_lines), tuple(advice.python), advice.cost)
