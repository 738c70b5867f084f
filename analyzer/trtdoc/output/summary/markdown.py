"""A summary as Markdown, for a job summary."""

from collections.abc import Sequence

from trtdoc.output.markdown import code, escape, fenced
from trtdoc.output.summary import phrases
from trtdoc.output.wording import counted
from trtdoc.summary.report import Cause, SharedFix, Summary

CAUSES, ITEMS = 50, 10
"""Shown unless everything is asked for: causes and changes, and the items of any other list."""


def summary_markdown(summary: Summary, everything: bool = False) -> str:
    most, items = (None, None) if everything else (CAUSES, ITEMS)
    lines = [f"## {phrases.verdict(summary)[0].capitalize()}: {' · '.join(phrases.totals(summary))}", ""]
    if comparison := phrases.comparison(summary):
        lines += [f"Since the earlier logs: {comparison}.", ""]
    for note in summary.notes:
        lines += [f"Note: {escape(note)}", ""]
    causes = phrases.in_order(summary)
    for cause in causes[:most]:
        lines += _cause(cause, summary, items, everything)
    lines += _more(causes, most, "more cause")
    lines += _changes(summary, most, items)
    if summary.missing:
        lines += ["### Missing since the earlier logs", "", _some(summary.missing, items), ""]
    if summary.unreadable:
        lines += ["### Could not be read", "", *(f"- {code(one.error)}" for one in summary.unreadable[:items]), ""]
        lines += _more(summary.unreadable, items, "more file")
    return "\n".join(lines).rstrip("\n") + "\n"


def _more(items: Sequence[object], shown: int | None, noun: str) -> list[str]:
    left = len(items) - len(items[:shown])
    return [f"And {counted(left, noun)}; `--all` lists everything.", ""] if left else []


def _some(logs: Sequence[str], most: int | None) -> str:
    left = len(logs) - len(logs[:most])
    return ", ".join(map(code, logs[:most])) + (f" and {left} more" if left else "")


def _cause(cause: Cause, summary: Summary, items: int | None, everything: bool) -> list[str]:
    state = [str(cause.status).capitalize()] * bool(cause.status) + [counted(cause.count, "log")] * bool(cause.count)
    title = escape(cause.title) if cause.id else code(cause.title)
    lines = [f"### {', '.join(state)}: {code(phrases.label(cause))} {title}", ""]
    lines += fenced([cause.message], "text") if cause.generic else []
    lists = [("operators", cause.operators), ("in", cause.logs), ("spread to what used to pass", cause.spread)]
    lists += phrases.fates(cause, summary)
    lines += [f"- {lead.capitalize()}: {_some(own, items)}" for lead, own in lists if own]
    lines.append("")
    for fix in filter(None, [cause.fix, *cause.other_fixes[: None if everything else 0]]):
        lines += _fix(fix, cause, items)
    if cause.other_fixes and not everything:
        lines += ["The other logs have other fixes; `--all` lists them.", ""]
    return lines


def _fix(fix: SharedFix, cause: Cause, items: int | None) -> list[str]:
    share = f" for {_some(fix.logs, items)}" if len(fix.logs) < cause.count else ""
    lines = [f"**Fix**{share}: {escape(fix.summary)} ({fix.evidence})", ""]
    lines += [f"As in {code(fix.logs[0])}:", ""] if fix.logs[1:] and (fix.shell or fix.python) else []
    lines += fenced(fix.shell, "sh") + fenced(fix.python, "python")
    return lines + ([f"Cost: {escape(fix.cost)}", ""] if fix.cost else [])


def _changes(summary: Summary, most: int | None, items: int | None) -> list[str]:
    changes = phrases.shared_changes(summary)
    if not changes and not summary.broke:
        return []
    lines = ["### What changed", ""]
    lines += [f"Used to pass: {_some(summary.broke, items)}", ""] if summary.broke else []
    for change in changes[:most]:
        name, values = change.parts
        where = f", in {_some(change.logs, items)}" if summary.broke[1:] else ""
        lines.append(f"- {name[0].upper()}{name[1:]} {' → '.join(map(code, values))}{where}")
    if unchanged := phrases.unchanged(summary):
        lines.append(f"- No change that both logs state: {_some(unchanged, items)}")
    return [*lines, "", *_more(changes, most, "more change")]
