"""Gathers the problems of many logs into causes, and says of each whether it is new, still there or gone."""

from collections.abc import Iterable, Sequence
from typing import cast

from trtdoc.summary.records import LogRecord, Problem
from trtdoc.summary.report import Cause, Fate, Former, SharedFix, Status

Occurrence = tuple[LogRecord, Problem]
_ORDER = (None, "new", "still", "gone")


class _Known:
    """The problems of one night."""

    def __init__(self, logs: Sequence[LogRecord]) -> None:
        self._operators: dict[tuple[str | None, ...], set[str | None]] = {}
        for log in logs:
            for problem in log.problems:
                self._operators.setdefault(problem.key, set()).add(problem.operator)

    def has(self, problem: Problem, partner: LogRecord | None) -> bool:
        """`partner` is this night's log of the build that has the problem."""
        operators = self._operators.get(problem.key, set())
        if operators and (problem.operator is None or operators & {problem.operator, None}):
            return True
        return partner is not None and any(_is_retold(problem, other) for other in partner.problems)


def _is_retold(one: Problem, other: Problem) -> bool:
    """Whether two logs of one build have the same failure, which one of them shows or names more exactly."""
    if one.role != other.role or (one.operator and other.operator and one.operator != other.operator):
        return False
    vague = [problem.id is None or problem.generic for problem in (one, other)]
    if any(vague):
        return one.wording == other.wording
    return one.id == other.id and not (one.decided and other.decided)


def causes_of(tonight: Sequence[LogRecord]) -> list[Cause]:
    return _sorted(_cause(group, None) for group in _grouped(_counting(tonight)))


def causes_since(tonight: Sequence[LogRecord], before: Sequence[LogRecord], pairs: dict[int, int]) -> list[Cause]:
    earlier = {id(tonight[ours]): before[theirs] for ours, theirs in pairs.items()}
    later = {id(before[theirs]): tonight[ours] for ours, theirs in pairs.items()}
    known_before, known_now = _Known(before), _Known(tonight)
    new: list[Occurrence] = []
    still: list[Occurrence] = []
    for log, problem in _counting(tonight):
        (still if known_before.has(problem, earlier.get(id(log))) else new).append((log, problem))
    causes = [_cause(group, "new") for group in _grouped(new)]
    for group in _grouped(still):
        causes.append(cause := _cause(group, "still"))
        cause.spread = _paths(log for log, _ in group if _passed(earlier.get(id(log))))
    gone = [(log, problem) for log, problem in _counting(before) if not known_now.has(problem, later.get(id(log)))]
    for group in _grouped(gone):
        causes.append(cause := _cause(group, "gone"))
        fates = {log.path: later[id(log)].outcome if id(log) in later else "missing" for log, _ in group}
        cause.was_in = [Former(path, cast(Fate, fate)) for path, fate in fates.items()]
        cause.count, cause.logs, cause.fix, cause.other_fixes = 0, [], None, []
    return _sorted(causes)


def _passed(log: LogRecord | None) -> bool:
    return log is not None and bool(log.builds) and all(build.passed for build in log.builds)


def _counting(logs: Sequence[LogRecord]) -> list[Occurrence]:
    return [(log, problem) for log in logs for problem in log.problems if problem.counts]


def _grouped(occurrences: list[Occurrence]) -> list[list[Occurrence]]:
    groups: dict[tuple[str | None, ...], list[Occurrence]] = {}
    for occurrence in occurrences:
        groups.setdefault(occurrence[1].key, []).append(occurrence)
    return list(groups.values())


def _paths(logs: Iterable[LogRecord]) -> list[str]:
    return list(dict.fromkeys(log.path for log in logs))


def _cause(group: list[Occurrence], status: Status | None) -> Cause:
    first, logs, fixes = group[0][1], _paths(log for log, _ in group), _fixes(group)
    decided = any(problem.decided for _, problem in group)
    likeliest = first.cause and f"{first.title}. Most likely: {first.cause}"
    return Cause(
        id=first.id,
        title=(first.cause if decided else likeliest) or first.title,
        count=len(logs),
        logs=logs,
        status=status,
        role=first.role,
        generic=first.generic,
        decided=decided,
        message=first.message,
        line=first.line,
        operators=list(dict.fromkeys(problem.operator for _, problem in group if problem.operator)),
        fix=fixes[0] if fixes else None,
        other_fixes=fixes[1:],
    )


def _fixes(group: list[Occurrence]) -> list[SharedFix]:
    """The commonest first. One cause can have several: each tool, release and operator may need its own."""
    fixes: dict[str, SharedFix] = {}
    for log, problem in group:
        if fix := problem.fix:
            own = SharedFix(fix.summary, fix.evidence, list(fix.shell), list(fix.python), fix.cost, [])
            logs = fixes.setdefault(fix.summary, own).logs
            logs += [] if logs[-1:] == [log.path] else [log.path]
    return sorted(fixes.values(), key=lambda fix: -len(fix.logs))


def _sorted(causes: Iterable[Cause]) -> list[Cause]:
    return sorted(causes, key=lambda cause: (-cause.count, _ORDER.index(cause.status), -len(cause.was_in)))
