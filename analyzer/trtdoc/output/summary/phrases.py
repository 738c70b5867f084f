"""What the text and the Markdown of a summary both say."""

from collections import Counter
from typing import NamedTuple

from trtdoc.output.wording import counted
from trtdoc.summary.report import Cause, Summary

_FACTS = {"tensorrt": "TensorRT", "cuda": "CUDA", "gpu": "GPU"}
_FATES = {
    "missing": "not shown to be mended: log missing",
    "unreadable": "not shown to be mended: log unreadable",
    "unknown": "no failure found, and no sign of success",
    "failed": "fails for another cause now",
    "succeeded": "passes now",
}
"""The least reassuring first."""


class SharedChange(NamedTuple):
    what: str
    before: str | None
    after: str | None
    logs: list[str]

    @property
    def parts(self) -> tuple[str, list[str]]:
        """Its name, and the one or two values to show after that."""
        values = [value for value in (self.before, self.after) if value is not None]
        if self.what == "options":
            return "option" if values[1:] else "option added:" if self.after else "option dropped:", values
        return "new warning:" if self.what == "warning" else _FACTS.get(self.what, self.what), values


def verdict(summary: Summary) -> tuple[str, str]:
    """The first word, and its colour."""
    if summary.failed:
        return "FAILED", "red"
    if summary.unreadable:
        return "INCOMPLETE", "yellow"
    if summary.causes and summary.causes[0].count:
        return "NOTHING NEW", "yellow"
    return ("NO FAILURE FOUND", "yellow") if summary.totals.unknown else ("PASSED", "green")


def totals(summary: Summary) -> list[str]:
    own = summary.totals
    unreadable = sum(log.outcome == "unreadable" for log in summary.logs)
    others = {"unknown": own.unknown, "unreadable": unreadable}
    parts = [counted(len(summary.logs), "log"), f"{own.failed} failed", f"{own.succeeded} passed"]
    return parts + [f"{count} {word}" for word, count in others.items() if count]


def comparison(summary: Summary) -> str | None:
    if summary.since is None:
        return None
    statuses = Counter(cause.status for cause in summary.causes)
    missing = f"; {counted(len(summary.missing), 'earlier log')} missing" if summary.missing else ""
    return f"{counted(statuses['new'], 'new cause')}, {statuses['still']} still there, {statuses['gone']} gone{missing}"


def in_order(summary: Summary) -> list[Cause]:
    """By count, except that no new cause stands behind a known one."""
    return sorted(summary.causes, key=lambda cause: (cause.status != "new", not cause.spread))


def label(cause: Cause) -> str:
    return f"{'error' if cause.role == 'root' else 'warning'}[{cause.id or 'unknown'}]"


def fates(cause: Cause, summary: Summary) -> list[tuple[str, list[str]]]:
    """What became of the logs that had a cause which is gone, each under the path that it has now."""
    paths = {log.paired_with: log.path for log in summary.logs} if cause.was_in else {}
    found = [
        (words, [paths.get(one.log, one.log) for one in cause.was_in if one.now == fate])
        for fate, words in _FATES.items()
    ]
    return [(words, logs) for words, logs in found if logs]


def is_unproved(cause: Cause) -> bool:
    return any(one.now in ("missing", "unreadable") for one in cause.was_in)


def shared_changes(summary: Summary) -> list[SharedChange]:
    """The commonest first."""
    shared: dict[tuple[str, str | None, str | None], SharedChange] = {}
    for change in summary.changes:
        key = (change.what, change.before, change.after)
        shared.setdefault(key, SharedChange(*key, [])).logs.append(change.log)
    return sorted(shared.values(), key=lambda change: -len(change.logs))


def unchanged(summary: Summary) -> list[str]:
    """The logs that used to pass, and show no reason why they no longer do."""
    changed = {change.log for change in summary.changes}
    return [log for log in summary.broke if log not in changed]
